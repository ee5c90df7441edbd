package plan

import (
	"context"
	"maps"
	"slices"

	"mcpm/guard/pins"
	"mcpm/plan/change"
	"mcpm/plan/config"
	"mcpm/plan/resource"
	"mcpm/plan/workspace"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/stack"
)

// Status compares this machine with the stack, and returns the condition of each resource. It never uses the
// network, so it skips the resources that are not locked.
func Status(ctx context.Context, ws *workspace.Workspace, vars map[string]string) (resource.Status, error) {
	const repair, recheck = false, false
	in, err := load(ctx, ws, vars, config.ModuleResolver(ws, repair))
	if err != nil {
		return resource.Status{}, err
	}
	unlocked := in.unlockedAddresses()
	selected := resource.Selection{Except: unlocked}
	desired, err := in.desiredForApply(ctx, selected)
	if err != nil {
		return resource.Status{}, err
	}
	// Checking the policy needs the network. Only the rule on unmanaged entries is checked, and only if it removes
	// them.
	desired.SkipEvidence = true
	if in.config.Policy.Unmanaged != stack.Remove {
		desired.Rules = nil
	}
	planned, err := compare(ctx, ws, desired, in.resolver.Current, selected, recheck)
	if err != nil {
		return resource.Status{}, err
	}
	status := resource.Status{
		Workspace: ws, Desired: desired, Applied: planned.Observed.Applied, Findings: slices.Clone(planned.Findings),
		Conditions: map[addr.Address]change.Condition{}, DependsOn: map[addr.Address]addr.Address{},
		Withheld: map[addr.Address][]pins.Difference{}, Pending: planned.Pending() || len(unlocked) > 0,
		Readers: map[addr.Address][]string{},
	}
	setConditions(&status, planned, unlocked)
	for _, reporter := range implementing[resource.StatusReporter](planned.kinds) {
		if err := reporter.ReportStatus(&status); err != nil {
			return resource.Status{}, err
		}
	}
	markObstacles(&status, planned.Observed.Obstacles)
	finding.Sort(status.Findings)
	return status, nil
}

// unlockedAddresses returns the resources that have no pin that fits, and their entries.
func (in inputs) unlockedAddresses() map[addr.Address]bool {
	unlocked := map[addr.Address]bool{}
	for _, mismatch := range in.checkLock() {
		if !mismatch.Unused && !mismatch.KnownLocally {
			unlocked[mismatch.Address] = true
		}
	}
	return in.withEntries(unlocked)
}

// withEntries adds to a set the client entries of each resource in that set, and returns the set.
func (in inputs) withEntries(set map[addr.Address]bool) map[addr.Address]bool {
	if len(set) == 0 {
		return set
	}
	for _, instance := range in.declareWithoutPins().Declared {
		if set[instance.Parent] {
			set[instance.Address] = true
		}
	}
	return set
}

// setConditions gives every declared resource its initial condition, and then overrides that for each change in the
// plan.
func setConditions(s *resource.Status, planned Plan, unlocked map[addr.Address]bool) {
	for _, instance := range planned.Desired.Declared {
		switch {
		case unlocked[instance.Address]:
			s.Conditions[instance.Address] = change.Unlocked
		case instance.Disabled:
			s.Conditions[instance.Address] = change.Off
		default:
			s.Conditions[instance.Address] = change.InSync
		}
	}
	maps.Copy(s.Conditions, planned.Conditions())
	for _, c := range planned.Changes {
		if slices.Contains(c.Reasons, change.Drift) {
			s.Mark(change.Drifted, c.Members()...)
		} else {
			s.Mark(change.Outdated, c.Members()...)
		}
	}
}

// markObstacles sets the condition of each resource that matches the stack but still would not run.
func markObstacles(s *resource.Status, obstacles []resource.Obstacle) {
	for _, obstacle := range obstacles {
		s.Mark(obstacle.Condition, obstacle.Affects...)
	}
	doesNotRun := []change.Condition{
		change.CannotStart, change.StartFailed, change.Unapplied, change.Tampered, change.Missing,
	}
	for dependent, needed := range s.DependsOn {
		if slices.Contains(doesNotRun, s.Conditions[needed]) {
			s.Mark(s.Conditions[needed], dependent)
		}
	}
	for address := range s.Withheld {
		s.Mark(change.ToolsChanged, address)
	}
}
