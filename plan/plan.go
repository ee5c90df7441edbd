// Package plan works out what must change for this machine to match a stack.
//
// It is the engine that runs the kinds of resource, which are the packages below mcpm/plan/resource. It loads the
// stack, pins it, and calls each kind's Declare, Bind, Observe and Diff. The result is a [change.Set], which the
// renderers print and package apply carries out.
//
// Planning writes nothing but its cache. It runs no server, and no command that fetches a secret.
package plan

import (
	"context"
	"errors"
	"fmt"

	"mcpm/plan/change"
	"mcpm/plan/config"
	"mcpm/plan/pinning"
	"mcpm/plan/resource"
	"mcpm/plan/workspace"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/stack"
)

// Options control how a plan is made.
type Options struct {
	// Vars holds the values given by --var.
	Vars    map[string]string
	Targets []addr.Address
	// Frozen refuses a lock that does not match the stack.
	Frozen bool
	// RecheckFiles compares installed files with their manifests, as an apply must do.
	RecheckFiles bool
	// SkipUnlockable leaves out each server that cannot be locked, instead of failing. Such a plan is only for reading.
	SkipUnlockable bool
}

// Plan is a set of changes, together with the desired and observed states that were compared.
type Plan struct {
	change.Set
	Desired  resource.Desired
	Observed resource.Observed
	// Skipped holds the servers that [Options.SkipUnlockable] has left out.
	Skipped  pinning.Failures
	selected resource.Selection
	kinds    kinds
}

// New returns the changes that would make this machine match the stack. It resolves any missing pins, but does not
// write the lock.
func New(ctx context.Context, ws *workspace.Workspace, options Options) (Plan, error) {
	const repair = false
	modules := config.ModuleResolver(ws, repair)
	modules.Fetch = !options.Frozen
	in, err := load(ctx, ws, options.Vars, modules)
	if err != nil {
		return Plan{}, err
	}
	selected, err := in.selectTargets(options.Targets)
	if err != nil {
		return Plan{}, err
	}
	if options.Frozen {
		if problems := in.lockMismatches(); len(problems) > 0 {
			return Plan{}, mismatchError(frozenSuffix, problems)
		}
	}
	desired, err := in.desiredForApply(ctx, selected)
	if unlockable, ok := errors.AsType[*unlockableError](err); ok && options.SkipUnlockable && ctx.Err() == nil {
		return in.planWithout(ctx, unlockable, selected)
	}
	if err != nil {
		return Plan{}, err
	}
	desired.Frozen = options.Frozen
	if problems := desired.MissingGuardCaptures(); options.Frozen && len(problems) > 0 {
		return Plan{}, mismatchError(frozenSuffix, problems)
	}
	return compare(ctx, ws, desired, in.resolver.Current, selected, options.RecheckFiles)
}

// planWithout plans for the servers that could be locked.
func (in inputs) planWithout(ctx context.Context, failed *unlockableError, selected resource.Selection) (Plan, error) {
	skipped := map[addr.Address]bool{}
	for name := range failed.failures {
		skipped[pinning.FailedAddress(name)] = true
	}
	selected.Except = in.withEntries(skipped)
	desired, err := in.desiredFrom(failed.others)
	if err != nil {
		return Plan{}, errors.Join(failed, err)
	}
	const recheck = false
	planned, err := compare(ctx, in.ws, desired, in.resolver.Current, selected, recheck)
	if err != nil {
		return Plan{}, errors.Join(failed, err)
	}
	planned.Skipped = failed.failures
	return planned, nil
}

// NewDestroy works out how to remove everything that was applied. It leaves the lock and the secrets' values alone,
// and needs no valid stack if there is an applied record.
func NewDestroy(ctx context.Context, ws *workspace.Workspace) (Plan, error) {
	applied, err := ws.Checkout.Record()
	if err != nil {
		return Plan{}, err
	}
	cfg := config.Config{Stack: &stack.Stack{Name: applied.Stack}}
	if !applied.Applied() {
		// A fresh clone has no record, but it may have committed entries. The stack says which files to look in.
		cfg, err = config.Load(ctx, ws, nil)
		if err != nil {
			return Plan{}, fmt.Errorf(
				"nothing has been applied from %s, and its stack cannot say which entries are its own: %w", ws.Root(), err)
		}
	}
	empty := &resource.Declaration{
		Config:  cfg,
		Desired: resource.Desired{Record: state.NewRecord(ws.Root(), cfg.Name), Stack: cfg.Stack, Destroying: true},
	}
	desired, err := bind(&resource.Binding{Declaration: empty, Workspace: ws})
	if err != nil {
		return Plan{}, err
	}
	desired.Findings = nil // These findings are advice about applying the stack.
	const recheck = false
	return compare(ctx, ws, desired, pinning.Current{}, resource.Selection{}, recheck)
}

// WithCaptures returns the plan updated with the tools that the servers have listed. The plan's trees must be
// installed already.
func (p Plan) WithCaptures(captures pinning.Captures) (Plan, error) {
	desired, err := p.Desired.WithCaptures(captures)
	if err != nil {
		return Plan{}, err
	}
	p.Desired, p.Set = desired, p.kinds.diff(desired, p.Observed, p.selected)
	p.Installs = nil
	return p, nil
}
