package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"mcpm/guard/pins"
	"mcpm/plan/pinning"
	"mcpm/plan/policy"

	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

// LockOptions say what is to be done anew although it fits.
type LockOptions struct {
	Vars    map[string]string
	Upgrade bool
	// Only limits the upgrade to these servers and modules.
	Only []addr.Address
	// Probe names the servers to ask for their tools with their real secrets and grants.
	Probe []addr.Address
}

func (o LockOptions) upgrades(address addr.Address) bool {
	return o.Upgrade && (len(o.Only) == 0 || slices.Contains(o.Only, address))
}

// Relock is how the lock alone would change.
type Relock struct {
	Report
	Writes []pinning.Write
	// Merged says that the lock held both sides of a git merge.
	Merged bool
	// Pins is how many servers and modules the lock holds.
	Pins int
	// Uncaptured names the servers that are to be asked for their tools first.
	Uncaptured []string
	Desired    Desired

	workspace *Workspace
	current   pinning.Current
	dossiers  map[string]policy.ServerEvidence
}

// Stopped reports whether the lock must not be written, nor any server in it run.
// Text that the scan objects to is written, so that a pull request shows it.
func (r Relock) Stopped() bool {
	return slices.ContainsFunc(r.Findings, func(f finding.Finding) bool {
		return f.Severity == finding.Error && f.Rule != finding.PoisonedDefinition
	})
}

// PlanLock pins every server, keeping the pins that still fit and repairing
// what a merge or an edit has damaged.
func (w *Workspace) PlanLock(ctx context.Context, options LockOptions) (Relock, error) {
	modules := w.moduleResolver(true)
	modules.Fetch, modules.Upgrade = true, func(module string) bool { return options.upgrades(addr.Module(module)) }
	config, resolver, err := w.openWith(ctx, options.Vars, modules)
	if err != nil {
		return Relock{}, err
	}
	if err := checkUpgradable(options.Only, config); err != nil {
		return Relock{}, err
	}
	resolver.Upgrade = func(server string) bool { return options.upgrades(addr.Server(server)) }
	relock := Relock{workspace: w, current: resolver.Current, Merged: resolver.Current.Conflicted}
	relock.Desired, err = w.resolve(ctx, config, resolver, config.Servers)
	if err != nil {
		return Relock{}, err
	}
	relock.Uncaptured, err = relock.Desired.toCapture(options.Probe, resolver.Upgrade)
	if err != nil {
		return Relock{}, err
	}
	old := resolver.Current.Set()
	relock.dossiers, err = w.dossiers(ctx, inquiries(relock.Desired, Selection{}, old, old))
	if err != nil {
		return Relock{}, err
	}
	return relock.WithCaptures(nil)
}

// toCapture adds to the servers without a capture those that no machine could
// ask yet, the URLs that are being upgraded, and those that the user names.
func (d Desired) toCapture(probes []addr.Address, upgrade func(server string) bool) ([]string, error) {
	names := d.uncaptured()
	var known []string
	for name, recipe := range d.Recipes {
		if recipe.Idle {
			continue
		}
		known = append(known, addr.Server(name).String())
		if d.Captures[name].WorthRetrying() || recipe.Server.Remote != nil && upgrade(name) {
			names = append(names, name)
		}
	}
	for _, probe := range probes {
		if _, recorded := d.Record.Servers[probe.Name()]; recorded && !slices.Contains(known, probe.String()) {
			return nil, remedy.With(fmt.Errorf("%s cannot be probed", probe),
				"Name a server that is enabled, and that has no launch = \"direct\"")
		}
		if err := checkKnown(probe, known); err != nil {
			return nil, err
		}
		names = append(names, probe.Name())
	}
	return union(names), nil
}

// WithCaptures returns the change as it is once servers have been asked for their tools.
func (r Relock) WithCaptures(captures pinning.Captures) (_ Relock, err error) {
	r.Desired, err = r.Desired.withCaptures(captures)
	if err != nil {
		return Relock{}, err
	}
	oldPins, oldCaptures := r.current.Set(), r.current.Captures()
	changes := relockedModules(r.current.Modules(), r.Desired.Modules)
	for _, name := range union(keysOf(oldPins, r.Desired.Pins), keysOf(oldCaptures, r.Desired.Captures)) {
		before := locked{lookup(oldPins, name), oldCaptures[name]}
		after := locked{lookup(r.Desired.Pins, name), r.Desired.Captures[name]}
		if before.samePin(after) && before.Capture == after.Capture {
			continue
		}
		change, err := r.workspace.lockChange(name, before, after)
		if err != nil {
			return Relock{}, err
		}
		if !before.samePin(after) {
			change.Trust = diffTrust(r.dossiers[name], r.workspace.Supply.Now)
		}
		changes = append(changes, change)
	}
	dossiers := r.Desired.judged(r.dossiers, oldCaptures, state.Record{})
	r.Report = NewReport(changes, r.Desired.Rules.Judge(dossiers, r.workspace.Supply.Now))
	r.Tools, r.Writes = r.Desired.Rules.Loads(dossiers), r.current.Writes(r.Desired.Pins, r.Desired.Modules,
		r.Desired.Captures, true)
	r.Pins = len(r.Desired.Modules) + len(union(keysOf(r.Desired.Pins), slices.Collect(maps.Keys(r.Desired.Captures))))
	return r, nil
}

// locked is all that a lock says of one server.
type locked struct {
	pinned *lock.Pinned
	lock.Captured
}

func (l locked) samePin(o locked) bool {
	return l.pinned == o.pinned || l.pinned != nil && o.pinned != nil && l.pinned.Pin.Equal(o.pinned.Pin)
}

func (l locked) object() Object {
	object := &ServerObject{}
	if l.pinned != nil {
		object = pinObject(l.pinned.Pin)
	} else if l.State == "" {
		return nil
	}
	object.Tools = l.Capture
	return object
}

func (w *Workspace) lockChange(name string, before, after locked) (Change, error) {
	change := Change{Address: addr.Server(name), Before: before.object(), After: after.object()}
	if after.Tools != nil {
		old, _ := pins.ParseCatalog(before.Tools) // A damaged file only costs the comparison.
		now, err := pins.ParseCatalog(after.Tools)
		if err != nil {
			return Change{}, err
		}
		change.Tools = diffTools(old, now)
	}
	if after.pinned == nil || before.samePin(after) {
		return change.withAction(), nil
	}
	var trees Trees
	var err error
	if before.pinned != nil {
		trees.Before, err = w.Supply.Packages(*before.pinned)
		if err != nil {
			change.Reasons = []Reason{Remade}
		}
	}
	trees.After, err = w.Supply.Packages(*after.pinned)
	change.Packages = diffPackages(trees)
	return change.withAction(), err
}

func checkUpgradable(targets []addr.Address, config Config) error {
	var all, upgradable []string
	for _, server := range config.Servers {
		all = append(all, addr.Server(server.Name).String())
		if server.Package != nil || server.Remote != nil {
			upgradable = append(upgradable, addr.Server(server.Name).String())
		}
	}
	for _, module := range config.Modules {
		upgradable = append(upgradable, addr.Module(module.Name).String())
	}
	for _, target := range targets {
		if target.Kind() != addr.KindServer && target.Kind() != addr.KindModule ||
			slices.Contains(all, target.String()) && !slices.Contains(upgradable, target.String()) {
			return remedy.With(fmt.Errorf("%s has no pin to upgrade", target),
				"Name a module, or a server that has a source or a url")
		}
		if err := checkKnown(target, upgradable); err != nil {
			return err
		}
	}
	return nil
}
