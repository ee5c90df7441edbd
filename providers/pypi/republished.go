package pypi

import (
	"slices"

	"mcpm/providers/source"
	"mcpm/spec/lock"
)

// Republished lists the releases that are in both trees with other bytes. It
// compares wheel by wheel, since a release may honestly gain one.
func (s *Source) Republished(before, after lock.Files) []source.DigestError {
	var republished []source.DigestError
	earlier := readHistory([]lock.Files{before})
	for _, t := range readHistory([]lock.Files{after}) {
		for _, now := range t.members {
			for _, was := range earlier.locked(now.name, now.version) {
				kept := slices.ContainsFunc(was.wheels, func(w wheel) bool { return slices.Contains(now.wheels, w) })
				replaced := slices.ContainsFunc(was.wheels, func(w wheel) bool {
					return slices.ContainsFunc(now.wheels, func(other wheel) bool {
						return other.filename == w.filename && other != w
					})
				})
				if replaced || !kept {
					republished = append(republished, source.DigestError{
						Package: now.String(), Locked: was.digest(), Got: now.digest(),
					})
				}
			}
		}
	}
	return republished
}
