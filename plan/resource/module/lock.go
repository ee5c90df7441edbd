package module

import (
	"context"
	"errors"
	"fmt"

	"mcpm/plan/change"
	"mcpm/plan/config"
	"mcpm/plan/pinning"
	"mcpm/plan/resource"
	"mcpm/plan/workspace"
	"mcpm/providers/source"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/sorted"
)

// CheckLock compares the pins that evaluation chose with those in the lock.
func (Kind) CheckLock(cfg config.Config, resolver pinning.Resolver) []resource.LockMismatch {
	var mismatches []resource.LockMismatch
	locked := resolver.Current.Modules()
	for _, name := range sorted.Keys(cfg.ModulePins, locked) {
		pinned, wanted := cfg.ModulePins[name]
		if !wanted || !pinned.Pin.Equal(locked[name].Pin) {
			mismatches = append(mismatches, resource.LockMismatch{
				Address: addr.Module(name), Unused: !wanted, KnownLocally: wanted,
			})
		}
	}
	return mismatches
}

// Pin does nothing, since a module must be pinned before the stack can be evaluated.
func (Kind) Pin(context.Context, *resource.Pinning) {}

// DiffLock compares only the pins, because stack.lock.hcl does not record a module's policy.
func (Kind) DiffLock(_ context.Context, l *resource.LockComparison) error {
	old, next := l.Old.Modules, l.Desired.Modules
	for _, name := range sorted.Keys(old, next) {
		moduleChange := change.Change{Address: addr.Module(name)}
		if pinned, had := old[name]; had {
			moduleChange.Before = newObject(state.Module{Pin: pinned.Pin})
		}
		if pinned, has := next[name]; has {
			moduleChange.After = newObject(state.Module{Pin: pinned.Pin})
		}
		if l.Selected.Has(moduleChange.Address) && !old[name].Pin.Equal(next[name].Pin) {
			l.Changes = append(l.Changes, moduleChange.InferAction())
		}
	}
	return nil
}

// Review is like Diff, but also checks each pin that the pull request adds against its registry.
func (k Kind) Review(ctx context.Context, r *resource.Review) error {
	k.Diff(r.Comparison)
	findings, err := CheckPublished(ctx, r.Workspace, r.Desired, r.Base.Modules)
	r.Findings = append(r.Findings, findings...)
	return err
}

// CheckPublished asks the registries whether they publish the pinned modules, since a lock can be edited by hand.
// It skips the pins in known.
func CheckPublished(
	ctx context.Context, ws *workspace.Workspace, desired resource.Desired, known pinning.Set,
) (findings []finding.Finding, err error) {
	for _, module := range desired.Stack.Modules {
		pin, address := desired.Modules[module.Name].Pin, addr.Module(module.Name)
		if module.Package == nil || pin.Equal(known[module.Name].Pin) {
			continue
		}
		found := finding.Finding{Rule: finding.DigestMismatch, Severity: finding.Error, Address: address,
			Remedy: fmt.Sprintf(
				`Find out who edited %s, or ask the publisher. Then pin another version with "mcpm lock --upgrade %s".`,
				lock.FileName, address)}
		status, err := ws.Sources.Images().ModuleStatus(ctx, pin)
		switch {
		case errors.Is(err, source.ErrUnavailable):
			found.Rule, found.Severity = finding.RegistryUnchecked, finding.Warning
			found.Remedy = "Try again when its registry can be reached."
			found.Message = fmt.Sprintf("%s is unchecked, as its registry could not be asked", address)
		case err != nil:
			return nil, err
		case status.Mismatch != nil:
			found.Message = fmt.Sprintf("%s is locked to other bytes than are published: %v", address, status.Mismatch)
		case status.Gone:
			found.Message = fmt.Sprintf("%s is locked to a digest that its registry does not have", address)
		default:
			continue
		}
		findings = append(findings, found)
	}
	return findings, nil
}
