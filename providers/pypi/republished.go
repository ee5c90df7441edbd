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
		for _, current := range t.Members {
			for _, old := range earlier.locked(current.Name, current.Version) {
				sharesWheel := slices.ContainsFunc(old.Wheels, func(w pkglock.Wheel) bool {
					return slices.Contains(current.Wheels, w)
				})
				replacesWheel := slices.ContainsFunc(old.Wheels, func(w pkglock.Wheel) bool {
					return slices.ContainsFunc(current.Wheels, func(other pkglock.Wheel) bool {
						return other.Filename == w.Filename && other != w
					})
				})
				if replacesWheel || !sharesWheel {
					republished = append(republished, source.DigestError{
						Package: current.String(), Locked: old.Digest(), Got: current.Digest(),
					})
				}
			}
		}
	}
	return republished
}
