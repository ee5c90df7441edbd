package pypi

import (
	"slices"

	"mcpm/providers/pypi/pep440"
	"mcpm/providers/pypi/pkglock"
	"mcpm/spec/lock"
)

// history holds the trees that were locked for a server earlier.
type history []pkglock.Tree

func readHistory(earlier []lock.Files) history {
	var trees history
	for _, files := range earlier {
		if t, err := pkglock.Parse(files[pkglock.FileName]); err == nil {
			trees = append(trees, t)
		}
	}
	return trees
}

// commonMembers returns the releases that are in every tree.
func (h history) commonMembers() []pkglock.Member {
	if len(h) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(h[0].Members), func(m pkglock.Member) bool {
		return !h.allHave(m.Name, m.Version)
	})
}

// allHave reports whether there is an earlier tree, and every one has the release.
func (h history) allHave(name string, version pep440.Version) bool {
	return len(h) > 0 && len(h.locked(name, version)) == len(h)
}

// locked returns a release's entry from each tree that has it.
func (h history) locked(name string, version pep440.Version) []pkglock.Member {
	var members []pkglock.Member
	for _, t := range h {
		if m, found := t.Find(name, version); found {
			members = append(members, m)
		}
	}
	return members
}

// onlyLockedWheels drops the wheels that were added to a release after it was locked, so that no new wheel enters
// the lock as part of an unrelated change.
func (h history) onlyLockedWheels(name string, published release) release {
	for _, m := range h.locked(name, published.version()) {
		if lockedWheels := published.keepOnly(m.Wheels); len(lockedWheels) > 0 {
			return lockedWheels
		}
	}
	return published
}

// checkDigestsUnchanged returns an error if a release was published again with other bytes since it was locked. It is
// enough for one earlier tree to agree with the release.
func (h history) checkDigestsUnchanged(name string, published release) error {
	var firstErr error
	for _, m := range h.locked(name, published.version()) {
		mismatch := published.mismatch(m)
		if mismatch == nil {
			return nil
		}
		if firstErr == nil {
			firstErr = mismatch
		}
	}
	return firstErr
}
