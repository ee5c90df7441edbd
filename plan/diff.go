package plan

import (
	"context"
	"errors"
	"slices"
	"sync"

	"mcpm/plan/change"
	"mcpm/plan/pinning"
	"mcpm/plan/resource"
	"mcpm/plan/workspace"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

const (
	interruptedMessage = "an apply was interrupted"
	interruptedRemedy  = `Run "mcpm apply" to undo it and apply again, or "mcpm rollback" only to undo it`
)

// compare observes the machine, and returns the plan that would bring it to the desired state. With recheck, it also
// checks that the installed files are unaltered.
func compare(
	ctx context.Context, ws *workspace.Workspace, desired resource.Desired, current pinning.Current,
	selected resource.Selection, recheck bool,
) (Plan, error) {
	applied, err := ws.Checkout.Record()
	if err != nil {
		return Plan{}, err
	}
	o := &resource.Observation{
		Workspace: ws, Desired: desired, Selected: selected, RecheckFiles: recheck,
		Observed: resource.Observed{
			Applied: applied, Lock: current, Locked: resource.ContentsOf(current), Now: ws.Sources.Now,
			Interrupted: ws.Checkout.Interrupted(),
		},
	}
	all := newKinds()
	for _, observer := range implementing[resource.Observer](all) {
		err = errors.Join(err, observer.Observe(ctx, o))
	}
	if err != nil {
		return Plan{}, err
	}
	return Plan{
		Set: all.diff(desired, o.Observed, selected), Desired: desired, Observed: o.Observed, selected: selected,
		kinds: all,
	}, nil
}

// diff returns the changes that bring the selected resources to the desired state, and checks them against the
// policy. It does no I/O.
func (all kinds) diff(desired resource.Desired, observed resource.Observed, selected resource.Selection) change.Set {
	c := resource.NewComparison(desired, observed, selected)
	for _, k := range all {
		k.Diff(c)
	}
	noteObstacles(c)
	if observed.Interrupted {
		c.AddFinding(finding.Warning, finding.InterruptedApply, addr.Stack(desired.Record.Stack),
			interruptedMessage+", so some clients may have changed and others not", interruptedRemedy+".")
	}
	out := c.Result
	const reformat = false
	out.LockWrites = c.NextLock.Writes(observed.Lock, reformat)
	if !desired.ChecksPolicy() {
		out.Report = change.NewReport(out.Changes, out.Findings)
		return out
	}
	checked := desired.Rules.WithSkills(c.SkillEvidence).Check(c.Evidence, observed.Now)
	out.Report = change.NewReport(out.Changes, append(out.Findings, checked...))
	out.Tools = desired.Rules.ContextSizes(c.Evidence)
	return out
}

// noteObstacles adds a finding for each problem that keeps a resource from running. It omits the failed start of a
// resource that the plan affects, since the plan may fix that failure, and the obstacles of resources that are switched
// off.
func noteObstacles(c *resource.Comparison) {
	affected := sync.OnceValue(func() map[addr.Address]bool { return Affected(c.Result.Changes, c.Result.Record) })
	off := c.Desired.SwitchedOff()
	for _, obstacle := range c.Observed.Obstacles {
		isOn := func(address addr.Address) bool { return !off[address] }
		if len(obstacle.Affects) > 0 && !slices.ContainsFunc(obstacle.Affects, isOn) {
			continue
		}
		if obstacle.Condition != change.StartFailed || !affected()[obstacle.Finding.Address] {
			c.Result.Findings = append(c.Result.Findings, obstacle.Finding)
		}
	}
}
