package plan

import (
	"slices"
	"time"

	"mcpm/plan/policy"
	"mcpm/providers/source"
	"mcpm/providers/state"
	"mcpm/providers/store"
	"mcpm/spec/addr"
)

func (d *differ) server(name string) {
	want, wanted := d.desired.Record.Servers[name]
	had, applied := d.seen.Applied.Servers[name]
	change := Change{Address: addr.Server(name)}
	if !d.selected.Has(change.Address) {
		if applied {
			d.out.Record.Servers[name] = had
		}
		return
	}
	if wanted {
		d.out.Record.Servers[name] = want
	}
	old, locked := d.pins[name]
	change.Reasons = slices.Concat(d.relock(name), d.install(name, want, had))
	_, listed := d.captures[name]
	differs := wanted != applied || len(change.Reasons) > 0 || encode(want) != encode(had)
	change.Reasons = slices.Compact(slices.Concat(change.Reasons, d.recapture(name, differs),
		d.keepCatalog(name, want, had)))
	if !differs && len(change.Reasons) == 0 {
		return
	}

	if wanted {
		change.After = serverObject(want, d.out.Record.Root)
	}
	if applied {
		change.Before = serverObject(had, d.out.Record.Root)
	} else if (locked || listed) && !wanted {
		change.Before, change.Reasons = pinObject(old.Pin), append(change.Reasons, NeverApplied)
	}
	if trees, changed := d.seen.Packages[name]; changed {
		change.Packages, change.Trust = diffPackages(trees), diffTrust(d.seen.Dossiers[name], d.seen.Now)
	}
	if want.Tools.Digest != "" {
		change.Tools = diffTools(d.seen.Catalogs[name], d.desired.catalogs[name])
	}
	d.add(change)
}

// keepCatalog has the server's reviewed definitions kept on this machine, and says so if that is a repair.
func (d *differ) keepCatalog(name string, want, had state.Server) []Reason {
	_, kept := d.seen.Catalogs[name]
	if want.Tools.Digest == "" || want.Tools.Digest == had.Tools.Digest && kept {
		return nil
	}
	d.out.Catalogs = append(d.out.Catalogs, d.desired.Captures[name])
	if want.Tools.Digest == had.Tools.Digest {
		return []Reason{NotInstalled}
	}
	return nil
}

// relock gives the server its desired pin, and says if the lock changes by that.
func (d *differ) relock(name string) []Reason {
	pinned, wanted := d.desired.Pins[name]
	_, locked := d.pins[name]
	switch {
	case wanted && !d.seen.Lock.Holds(name, pinned.Pin):
		d.pins[name] = pinned
		return []Reason{NotLocked}
	case !wanted && locked && d.desired.Pins != nil:
		delete(d.pins, name)
		return []Reason{Unpins}
	}
	return nil
}

// install adds the server's tree if the store lacks it, and says so if that is a repair.
func (d *differ) install(name string, want, had state.Server) []Reason {
	if !want.NeedsTree() || d.seen.Trees[want.Package.Tree] == store.Present {
		return nil
	}
	tree := want.Package.Tree
	d.out.Installs = append(d.out.Installs, Install{Server: name, Tree: tree, Pinned: d.desired.Pins[name]})
	switch {
	case d.seen.Trees[tree] == store.Altered:
		return []Reason{Altered}
	case had.NeedsTree() && had.Package.Tree == tree:
		return []Reason{NotInstalled}
	}
	return nil
}

func diffTrust(dossier policy.ServerEvidence, now time.Time) *TrustDiff {
	before, after := dossier.Scores(now)
	if after == nil {
		return nil
	}
	return &TrustDiff{Before: before, After: *after}
}

func diffPackages(trees Trees) *PackageDiff {
	if trees.After == nil {
		return nil
	}
	diff := &PackageDiff{Total: len(trees.After), Compared: trees.Before != nil}
	if diff.Compared {
		diff.Added, diff.Removed = without(trees.After, trees.Before), without(trees.Before, trees.After)
	} else {
		diff.Added = slices.DeleteFunc(slices.Clone(trees.After), func(p source.Package) bool { return !p.InstallScript })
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
