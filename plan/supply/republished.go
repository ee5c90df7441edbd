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
	oldPin, newPin := before.Pin, after.Pin
	if IsRemote(newPin) || sourceOf(oldPin).Kind != sourceOf(newPin).Kind {
		return nil
	}
	if checker, has := s.kinds[sourceOf(newPin).Kind].(republishChecker); has {
		return checker.Republished(before.Files, after.Files)
	}
	if oldPin.Source == newPin.Source && oldPin.Version == newPin.Version && oldPin.Digest != newPin.Digest {
		return []source.DigestError{
			{Package: packageLabel(sourceOf(newPin).Name, newPin.Version), Locked: oldPin.Digest, Got: newPin.Digest},
		}
	}
	// An unreadable tree yields no packages to compare. Other code refuses or regenerates such a tree.
	oldPackages, _ := s.Packages(before)
	newPackages, _ := s.Packages(after)
	digests := make(map[string]string, len(oldPackages))
	for _, pkg := range oldPackages {
		if pkg.Digest != "" {
			digests[packageLabel(pkg.Name, pkg.Version)] = pkg.Digest
		}
	}
	var republished []source.DigestError
	for _, pkg := range newPackages {
		name := packageLabel(pkg.Name, pkg.Version)
		if pkg.Digest != "" && digests[name] != "" && digests[name] != pkg.Digest {
			republished = append(republished, source.DigestError{Package: name, Locked: digests[name], Got: pkg.Digest})
		}
	}
	return slices.Compact(republished)
}
