package pypi

import (
	"slices"

	"mcpm/providers/pypi/pep440"
	"mcpm/spec/lock"
)

// history is the trees that a server was locked to before.
type history []tree

func readHistory(earlier []lock.Files) history {
	var trees history
	for _, files := range earlier {
		if t, err := parseTree(files[lockFileName]); err == nil {
			trees = append(trees, t)
		}
	}
	return trees
}

// agreed returns the releases that every tree has.
func (h history) agreed() []member {
	if len(h) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(h[0].members), func(m member) bool { return !h.agrees(m.name, m.version) })
}

func (h history) agrees(name string, version pep440.Version) bool {
	return len(h) > 0 && len(h.locked(name, version)) == len(h)
}

// locked returns a release as each tree has it.
func (h history) locked(name string, version pep440.Version) []member {
	var members []member
	for _, t := range h {
		if m, found := t.find(name, version); found {
			members = append(members, m)
		}
	}
	return members
}

// narrow leaves out the wheels that were added to a release after it was
// locked, so that none enters the lock in a change that is about something else.
func (h history) narrow(name string, r release) release {
	for _, m := range h.locked(name, r.version()) {
		if kept := r.only(m.wheels); len(kept) > 0 {
			return kept
		}
	}
	return r
}

// checkSameBytes does the same for a release that was published again.
func (h history) checkSameBytes(name string, r release) error {
	var first error
	for _, m := range h.locked(name, r.version()) {
		mismatch := r.mismatch(m)
		if mismatch == nil {
			return nil
		}
		if first == nil {
			first = mismatch
		}
	}
	return first
}
