package plan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"mcpm/plan/change"
	"mcpm/plan/config"
	"mcpm/plan/pinning"
	"mcpm/plan/resource"
	"mcpm/plan/workspace"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/diag"
	"mcpm/spec/finding"
	"mcpm/spec/remedy"
)

// LockPlan holds the changes that "mcpm lock" would make. They affect only the lock.
type LockPlan struct {
	change.Report
	Writes []pinning.Write
	// HadConflict is true if the lock had git conflict markers.
	HadConflict bool
	// Targeted is true if the plan covers only some of the lock's entries.
	Targeted bool
	Desired  resource.Desired
	// Uncaptured names the servers that must be asked for their tools before the lock is written.
	Uncaptured []string
	// Failures holds the servers that cannot be locked. Their entries in the lock stay as they are.
	Failures pinning.Failures

	comparison resource.LockComparison
	current    pinning.Current
}

// BlocksWrite reports whether the policy or a failed integrity check forbids writing the lock and running its servers.
// A suspicious tool definition does not block the write, so that a pull request can show that definition.
func (p LockPlan) BlocksWrite() bool {
	_, refused := errors.AsType[*finding.RefusalError](p.Failures.Err())
	return refused || slices.ContainsFunc(p.Findings, func(f finding.Finding) bool {
		return f.Severity == finding.Error && f.Rule != finding.PoisonedDefinition
	})
}

// Locked returns the contents that the lock has before the plan is carried out.
func (p LockPlan) Locked() resource.LockContents { return p.comparison.Old }

// ReportWithFailures returns the report with a finding for each server that cannot be locked.
func (p LockPlan) ReportWithFailures() change.Report {
	report := p.Report
	report.Findings = slices.Clone(report.Findings)
	for name, err := range p.Failures {
		found := finding.Finding{Rule: finding.LockFailed, Severity: finding.Error, Address: pinning.FailedAddress(name)}
		found.Message, found.Remedy = remedy.Split(err)
		if refusal, ok := errors.AsType[*finding.RefusalError](err); ok {
			found = refusal.Finding
		}
		report.Findings = append(report.Findings, found)
	}
	finding.Sort(report.Findings)
	return report
}

// NewLock pins every selected resource. It keeps the pins that still satisfy the stack, and repairs any damage from a
// merge or an edit.
func NewLock(ctx context.Context, ws *workspace.Workspace, options resource.LockOptions) (LockPlan, error) {
	const repair = true
	modules := config.ModuleResolver(ws, repair)
	modules.Fetch = true
	modules.Upgrade = func(module addr.Address) bool {
		return options.Upgrades(module) && (len(options.Targets) == 0 || slices.Contains(options.Targets, module))
	}
	in, err := load(ctx, ws, options.Vars, modules)
	if err != nil {
		return LockPlan{}, err
	}
	if err := checkUpgradable(options.Only, in.declareWithoutPins().Declared); err != nil {
		return LockPlan{}, err
	}
	selected, err := in.selectLockTargets(options)
	if err != nil {
		return LockPlan{}, err
	}
	in.resolver.Upgrade = options.Upgrades
	desired, failures, err := in.desiredDespiteFailures(ctx, selected)
	if err != nil {
		return LockPlan{}, err
	}
	current := in.resolver.Current
	p := LockPlan{Desired: desired, HadConflict: current.Conflicted, Targeted: selected.IsTargeted(), current: current}
	p.comparison = resource.LockComparison{
		Workspace: ws, Options: options, Old: resource.ContentsOf(current), Selected: selected,
	}
	return p.WithCaptures(ctx, nil, failures)
}

// desiredDespiteFailures is like desired, but leaves out each server that cannot be resolved, or whose block does not
// fit the package that it resolves to.
func (in inputs) desiredDespiteFailures(
	ctx context.Context, selected resource.Selection,
) (resource.Desired, pinning.Failures, error) {
	pinned, failures := in.pin(ctx, selected)
	if err := ctx.Err(); err != nil {
		return resource.Desired{}, nil, err
	}
	desired, err := in.desiredFrom(pinned)
	mistakes, ok := errors.AsType[*diag.Error](err)
	if !ok {
		return desired, failures, err
	}
	for _, server := range in.config.Servers {
		inBlock := slices.DeleteFunc(slices.Clone(mistakes.Diagnostics), func(d *hcl.Diagnostic) bool {
			return d.Subject == nil || *d.Subject != server.Range
		})
		if _, hasPin := pinned.Pins[server.Name]; hasPin && inBlock.HasErrors() {
			failures[server.Name] = &diag.Error{Diagnostics: inBlock, Files: mistakes.Files}
			delete(pinned.Pins, server.Name)
		}
	}
	desired, err = in.desiredFrom(pinned)
	return desired, failures, err
}

// WithCaptures returns the plan updated with the tools that the servers have listed, and with the servers that have
// failed since the plan was made.
func (p LockPlan) WithCaptures(
	ctx context.Context, captures pinning.Captures, failures pinning.Failures,
) (_ LockPlan, err error) {
	p.Desired, err = p.Desired.WithCaptures(captures)
	if err != nil {
		return LockPlan{}, err
	}
	earlier := p.Failures
	p.Failures = pinning.Failures{}
	maps.Copy(p.Failures, earlier)
	maps.Copy(p.Failures, failures)

	comparison := &p.comparison
	comparison.Desired, comparison.Changes, comparison.Selected.Except = p.Desired, nil, map[addr.Address]bool{}
	for name := range p.Failures {
		comparison.Selected.Except[pinning.FailedAddress(name)] = true
	}
	for _, pinner := range implementing[resource.Pinner](newKinds()) {
		if err := pinner.DiffLock(ctx, comparison); err != nil {
			return LockPlan{}, err
		}
	}
	evidence := p.Desired.AddTools(comparison.Evidence, comparison.Old.Captures, state.Record{})
	rules := p.Desired.Rules.WithSkills(comparison.SkillEvidence)
	p.Report = change.NewReport(comparison.Changes, rules.Check(evidence, comparison.Workspace.Sources.Now))
	p.Tools, p.Uncaptured, p.Writes = p.Desired.Rules.ContextSizes(evidence), comparison.Uncaptured, nil
	// An entry in a merge conflict has two versions, so it cannot be left as it is. A lock with conflicts is therefore
	// written only if every entry could be locked.
	if isWhole := !p.Targeted && len(p.Failures) == 0; isWhole || !p.HadConflict {
		p.Writes = comparison.Old.Update(p.Desired.LockContents(), comparison.Selected).Writes(p.current, isWhole)
	}
	return p, nil
}

// checkUpgradable fails for a target of --upgrade that the stack does not declare, or that has no pin.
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
