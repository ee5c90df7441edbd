package plan

import (
	"context"
	"fmt"
	"slices"

	"mcpm/plan/pinning"
	"mcpm/spec/addr"
	"mcpm/spec/lock"
)

// LockOptions say which pins are to move although they fit.
type LockOptions struct {
	Vars    map[string]string
	Upgrade bool
	// Only limits the upgrade to these servers.
	Only []addr.Address
}

// Relock is how the lock alone would change.
type Relock struct {
	Report
	Writes []pinning.Write
	// Merged says that the lock held both sides of a git merge.
	Merged bool
	// Pins is how many servers the lock holds.
	Pins int
}

// PlanLock pins every server, keeping the pins that still fit and repairing
// what a merge or an edit has damaged.
func (w *Workspace) PlanLock(ctx context.Context, options LockOptions) (Relock, error) {
	config, resolver, err := w.open(ctx, options.Vars, true)
	if err != nil {
		return Relock{}, err
	}
	if err := checkUpgradable(options.Only, config); err != nil {
		return Relock{}, err
	}
	resolver.Upgrade = func(server string) bool {
		return options.Upgrade && (len(options.Only) == 0 || slices.Contains(options.Only, addr.Server(server)))
	}
	pins, err := resolver.Resolve(ctx, config.Servers)
	if err != nil {
		return Relock{}, err
	}
	desired, err := w.desire(config, pins)
	if err != nil {
		return Relock{}, err
	}

	old := resolver.Current.Set()
	dossiers, err := w.dossiers(ctx, inquiries(desired, Selection{}, old, old))
	if err != nil {
		return Relock{}, err
	}
	var changes []Change
	for _, name := range keysOf(old, pins) {
		before, after := lookup(old, name), lookup(pins, name)
		if before != nil && after != nil && before.Pin.Equal(after.Pin) {
			continue
		}
		change, err := w.pinChange(name, before, after)
		if err != nil {
			return Relock{}, err
		}
		change.Trust = diffTrust(dossiers[name], w.Supply.Now)
		changes = append(changes, change)
	}
	report := NewReport(changes, config.Rules.Judge(dossiers, w.Supply.Now))
	return Relock{Report: report, Writes: resolver.Current.Writes(pins, true), Pins: len(pins), Merged: resolver.Current.Conflicted}, nil
}

func (w *Workspace) pinChange(name string, before, after *lock.Pinned) (Change, error) {
	change := Change{Address: addr.Server(name)}
	var trees Trees
	if before != nil {
		change.Before = pinObject(before.Pin)
		var damage error
		if trees.Before, damage = w.Supply.Packages(*before); damage != nil && after != nil {
			change.Reasons = []Reason{Remade}
		}
	}
	if after != nil {
		var err error
		if trees.After, err = w.Supply.Packages(*after); err != nil {
			return Change{}, err
		}
		change.After, change.Packages = pinObject(after.Pin), diffPackages(trees)
	}
	return change.withAction(), nil
}

func checkUpgradable(targets []addr.Address, config Config) error {
	var all, packaged []string
	for _, server := range config.Servers {
		all = append(all, addr.Server(server.Name).String())
		if server.Package != nil {
			packaged = append(packaged, addr.Server(server.Name).String())
		}
	}
	for _, target := range targets {
		if target.Kind() != addr.KindServer || slices.Contains(all, target.String()) && !slices.Contains(packaged, target.String()) {
			return fmt.Errorf("%s has no pin to upgrade\nName a server that has a source", target)
		}
		if err := checkKnown(target, packaged); err != nil {
			return err
		}
	}
	return nil
}
