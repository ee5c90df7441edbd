package server

import (
	"slices"

	"mcpm/plan/change"
	"mcpm/plan/pinning"
	"mcpm/plan/resource"
	"mcpm/plan/workspace"
	"mcpm/providers/source"
)

// packageLists holds the packages of a server before and after a change. The first list is nil if it is unknown.
type packageLists struct{ before, after []source.Package }

// changedPackages lists the packages of each server whose pin changes. Reading them also checks that the new pin
// matches its lock files, so a plan never shows one version while the tree has another.
func changedPackages(ws *workspace.Workspace, old, next pinning.Set) (map[string]packageLists, error) {
	changed := map[string]packageLists{}
	for name, pinned := range next {
		earlier, had := old[name]
		if had && earlier.Pin.Equal(pinned.Pin) {
			continue
		}
		var lists packageLists
		var err error
		lists.after, err = ws.Sources.Packages(pinned)
		if err != nil {
			return nil, resource.DamagedLockError(name, err)
		}
		if had {
			lists.before, _ = ws.Sources.Packages(earlier) // If the old tree is gone, the plan just shows no comparison.
		}
		changed[name] = lists
	}
	return changed, nil
}

func (l packageLists) diff() *change.PackageDiff {
	if l.after == nil {
		return nil
	}
	diff := &change.PackageDiff{Total: len(l.after), Compared: l.before != nil}
	if diff.Compared {
		diff.Added, diff.Removed = without(l.after, l.before), without(l.before, l.after)
	} else {
		diff.Added = slices.DeleteFunc(slices.Clone(l.after), func(p source.Package) bool { return !p.InstallScript })
	}
	return diff
}

func without(packages, others []source.Package) []source.Package {
	excluded := make(map[source.Package]bool, len(others))
	for _, other := range others {
		excluded[other] = true
	}
	return slices.DeleteFunc(slices.Clone(packages), func(p source.Package) bool { return excluded[p] })
}
