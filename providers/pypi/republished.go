package pypi

import (
	"slices"

	"mcpm/providers/pypi/pkglock"
	"mcpm/providers/source"
	"mcpm/spec/lock"
)

// Republished lists the releases that are in both trees but have different bytes. It compares each wheel
// separately, because a release may legitimately gain a wheel.
func (s *Source) Republished(before, after lock.Files) []source.DigestError {
	var republished []source.DigestError
	earlier := readHistory([]lock.Files{before})
	for _, t := range readHistory([]lock.Files{after}) {
		for _, now := range t.Members {
			for _, was := range earlier.locked(now.Name, now.Version) {
				kept := slices.ContainsFunc(was.Wheels, func(w pkglock.Wheel) bool { return slices.Contains(now.Wheels, w) })
				replaced := slices.ContainsFunc(was.Wheels, func(w pkglock.Wheel) bool {
					return slices.ContainsFunc(now.Wheels, func(other pkglock.Wheel) bool {
						return other.Filename == w.Filename && other != w
					})
				})
				if replaced || !kept {
					republished = append(republished, source.DigestError{
						Package: now.String(), Locked: was.Digest(), Got: now.Digest(),
					})
				}
			}
		}
	}
	return republished
}
