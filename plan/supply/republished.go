package supply

import (
	"slices"

	"mcpm/providers/source"
	"mcpm/spec/lock"
)

// comparer is a kind whose digests change for honest reasons too.
type comparer interface {
	Republished(before, after lock.Files) []source.DigestError
}

// Republished lists the packages that two pins hold under one version with other bytes.
func (s *Sources) Republished(before, after lock.Pinned) []source.DigestError {
	was, now := before.Pin, after.Pin
	if IsRemote(now) || sourceOf(was).Kind != sourceOf(now).Kind {
		return nil
	}
	if own, has := s.kinds[sourceOf(now).Kind].(comparer); has {
		return own.Republished(before.Files, after.Files)
	}
	if was.Source == now.Source && was.Version == now.Version && was.Digest != now.Digest {
		return []source.DigestError{{Package: label(sourceOf(now).Name, now.Version), Locked: was.Digest, Got: now.Digest}}
	}
	// A tree that cannot be read has nothing to compare, and is refused or made again elsewhere.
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
