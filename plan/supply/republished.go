package supply

import (
	"slices"

	"mcpm/providers/source"
	"mcpm/spec/lock"
)

// republishChecker is a kind of source that detects republished packages itself, because its digests can also
// change legitimately, as when a Python release gains a wheel.
type republishChecker interface {
	Republished(before, after lock.Files) []source.DigestError
}

// Republished lists the packages that have the same version but different digests in two pins.
func (s *Sources) Republished(before, after lock.Pinned) []source.DigestError {
	was, now := before.Pin, after.Pin
	if IsRemote(now) || sourceOf(was).Kind != sourceOf(now).Kind {
		return nil
	}
	if own, has := s.kinds[sourceOf(now).Kind].(republishChecker); has {
		return own.Republished(before.Files, after.Files)
	}
	if was.Source == now.Source && was.Version == now.Version && was.Digest != now.Digest {
		return []source.DigestError{{Package: label(sourceOf(now).Name, now.Version), Locked: was.Digest, Got: now.Digest}}
	}
	// An unreadable tree yields no packages to compare. Other code refuses or regenerates such a tree.
	old, _ := s.Packages(before)
	fresh, _ := s.Packages(after)
	digests := make(map[string]string, len(old))
	for _, pkg := range old {
		if pkg.Digest != "" {
			digests[label(pkg.Name, pkg.Version)] = pkg.Digest
		}
	}
	var republished []source.DigestError
	for _, pkg := range fresh {
		if name := label(pkg.Name, pkg.Version); pkg.Digest != "" && digests[name] != "" && digests[name] != pkg.Digest {
			republished = append(republished, source.DigestError{Package: name, Locked: digests[name], Got: pkg.Digest})
		}
	}
	return slices.Compact(republished)
}
