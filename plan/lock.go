package plan

import (
	"context"
	"fmt"
	"slices"

	"mcpm/plan/change"
	"mcpm/plan/config"
	"mcpm/plan/pinning"
	"mcpm/plan/resource"
	"mcpm/plan/workspace"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/remedy"
)

// LockPlan holds the changes that "mcpm lock" would make. They affect only the lock.
type LockPlan struct {
	change.Report
	Writes []pinning.Write
	// HadConflict is true if the lock had git conflict markers.
	HadConflict bool
	Desired     resource.Desired
	// Uncaptured names the servers that must be asked for their tools before the lock is written.
	Uncaptured []string

	comparison resource.LockComparison
	current    pinning.Current
}

// BlocksWrite reports whether the policy forbids writing the lock and running its servers. A suspicious tool
// definition does not block the write, so that a pull request can show that definition.
func (p LockPlan) BlocksWrite() bool {
	return slices.ContainsFunc(p.Findings, func(f finding.Finding) bool {
		return f.Severity == finding.Error && f.Rule != finding.PoisonedDefinition
	})
}

// NewLock pins every resource. It keeps the pins that still satisfy the stack, and repairs any damage from a merge
// or an edit.
func NewLock(ctx context.Context, ws *workspace.Workspace, options resource.LockOptions) (LockPlan, error) {
	modules := config.ModuleResolver(ws, true)
	modules.Fetch, modules.Upgrade = true, options.Upgrades
	in, err := load(ctx, ws, options.Vars, modules)
	if err != nil {
		return LockPlan{}, err
	}
	if err := checkUpgradable(options.Only, in.declareWithoutPins().Declared); err != nil {
		return LockPlan{}, err
	}
	in.resolver.Upgrade = options.Upgrades
	desired, err := in.desired(ctx, resource.Selection{})
	if err != nil {
		return LockPlan{}, err
	}
	current := in.resolver.Current
	p := LockPlan{Desired: desired, HadConflict: current.Conflicted, current: current}
	p.comparison = resource.LockComparison{Workspace: ws, Options: options, Old: resource.ContentsOf(current)}
	return p.WithCaptures(ctx, nil)
}

// WithCaptures returns the plan updated with the tools that the servers have listed.
func (p LockPlan) WithCaptures(ctx context.Context, captures pinning.Captures) (_ LockPlan, err error) {
	p.Desired, err = p.Desired.WithCaptures(captures)
	if err != nil {
		return LockPlan{}, err
	}
	l := &p.comparison
	l.Desired, l.Changes = p.Desired, nil
	for _, pinner := range implementing[resource.Pinner](newKinds()) {
		if err := pinner.DiffLock(ctx, l); err != nil {
			return LockPlan{}, err
		}
	}
	evidence := p.Desired.AddTools(l.Evidence, l.Old.Captures, state.Record{})
	p.Report = change.NewReport(l.Changes, p.Desired.Rules.Check(evidence, l.Workspace.Sources.Now))
	p.Tools = p.Desired.Rules.ContextSizes(evidence)
	p.Writes, p.Uncaptured = p.Desired.LockContents().Writes(p.current, true), l.Uncaptured
	return p, nil
}

func checkUpgradable(targets []addr.Address, declared []resource.Instance) error {
	upgradable := addressesOf(slices.DeleteFunc(slices.Clone(declared), func(instance resource.Instance) bool {
		return !instance.Upgradable
	}))
	for _, target := range targets {
		_, kindHasPins := newKinds().forAddress(target).(resource.Pinner)
		if !kindHasPins || slices.Contains(addressesOf(declared), target) && !slices.Contains(upgradable, target) {
			return remedy.With(fmt.Errorf("%s has no pin to upgrade", target),
				"Name something that has a source or a url")
		}
		if err := resource.CheckKnown(target, upgradable); err != nil {
			return err
		}
	}
	return nil
}
