package resource

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpm/plan/change"
	"mcpm/plan/pinning"
	"mcpm/plan/policy"
	"mcpm/plan/workspace"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
)

// Observed is the part of the machine's current state that all kinds share.
type Observed struct {
	Applied state.Record
	Lock    pinning.Current
	// Locked is the contents of Lock.
	Locked LockContents
	Now    time.Time
	// Evidence holds the facts about each selected server that the policy checks.
	Evidence  map[string]policy.ServerEvidence
	Obstacles []Obstacle
	// Interrupted is true if an earlier apply did not finish.
	Interrupted bool
}

// An Obstacle is something outside the stack that keeps resources from running, even once they are applied.
type Obstacle struct {
	Affects   []addr.Address
	Condition change.Condition
	Finding   finding.Finding
}

// Observation is the argument of [Observer.Observe].
type Observation struct {
	Workspace *workspace.Workspace
	Desired   Desired
	Selected  Selection
	// RecheckFiles asks for installed files to be compared with their manifests, as an apply must do. Without it the
	// result of the last check is used, which is quicker and writes nothing.
	RecheckFiles bool
	Observed     Observed
}

// Comparison is the argument of [Kind.Diff]. A kind may change only Result, NextLock and the evidence.
type Comparison struct {
	Desired  Desired
	Observed Observed
	Selected Selection

	Result change.Set
	// NextLock is the lock after the apply. It starts as a copy of the current lock.
	NextLock LockContents
	// Evidence and SkillEvidence are checked against the policy once every kind has run.
	Evidence      map[string]policy.ServerEvidence
	SkillEvidence map[string]policy.SkillEvidence
}

// NewComparison returns a comparison that has no changes yet.
func NewComparison(desired Desired, observed Observed, selected Selection) *Comparison {
	c := &Comparison{
		Desired: desired, Observed: observed, Selected: selected, NextLock: ContentsOf(observed.Lock),
		Evidence: desired.AddTools(observed.Evidence, observed.Locked.Captures, observed.Applied),
	}
	c.Result.Record = state.NewRecord(desired.Record.Root, desired.Record.Stack)
	c.Result.Record.Personal = desired.Record.Personal
	c.Result.Findings = slices.Clone(desired.Findings)
	return c
}

// Add adds a change, and infers its action from Before and After.
func (c *Comparison) Add(planned change.Change) {
	c.Result.Changes = append(c.Result.Changes, planned.InferAction())
}

// AddFinding adds a finding.
func (c *Comparison) AddFinding(
	severity finding.Severity, rule finding.Rule, address addr.Address, message, advice string,
) {
	c.Result.Findings = append(c.Result.Findings, finding.Finding{
		Rule: rule, Severity: severity, Address: address, Message: message, Remedy: advice,
	})
}

// RefuseIncomplete adds an error to a plan with --target, saying that an unselected resource would break if needed
// were changed.
func (c *Comparison) RefuseIncomplete(unselected, needed addr.Address) {
	if c.Selected.IsTargeted() {
		c.AddFinding(finding.Error, finding.TargetIncomplete, unselected,
			fmt.Sprintf("%s is left as it is, and would break without %s as it was", unselected, needed),
			"Target it too, or apply without --target.")
	}
}

// DiffMap implements Diff for a kind whose only state is one map in the record. It fills that map in the next
// record, and returns the changes so that the caller can annotate them before adding them.
func DiffMap[T any](
	c *Comparison, address func(name string) addr.Address, mapOf func(state.Record) map[string]T,
	object func(value T, root string) change.Object,
) []change.Change {
	desired, applied, next := mapOf(c.Desired.Record), mapOf(c.Observed.Applied), mapOf(c.Result.Record)
	var changes []change.Change
	for _, name := range sorted.Keys(desired, applied) {
		before, after := Lookup(applied, name), Lookup(desired, name)
		if !c.Selected.Has(address(name)) {
			after = before
		}
		planned := change.Change{Address: address(name)}
		if before != nil {
			planned.Before = object(*before, c.Result.Record.Root)
		}
		if after != nil {
			next[name] = *after
			planned.After = object(*after, c.Result.Record.Root)
		}
		if !change.EqualJSON(before, after) {
			changes = append(changes, planned)
		}
	}
	return changes
}

// Lookup returns a copy of a map's element, or nil if there is none.
func Lookup[V any](values map[string]V, key string) *V {
	if value, ok := values[key]; ok {
		return &value
	}
	return nil
}

// Review is the argument of [Reviewer.Review]. Its comparison treats the base commit as if it had just been
// applied. The comparison's changes are reported, but its findings are dropped, because they concern a single
// machine.
type Review struct {
	*Comparison
	Workspace *workspace.Workspace
	Base      Desired
	// Findings holds the findings that the review reports.
	Findings []finding.Finding
}

// GroupBaseline implements [Kind.Baseline] for a kind whose objects are a [change.Group]. It covers the applied group,
// and the name of the group that each of its new members belongs to now.
func GroupBaseline[T any](c change.Change, applied map[string]T, groupOf func(member string) (string, T)) string {
	baseline := change.JSON(Lookup(applied, c.Address.Name()))
	if after, ok := c.After.(change.Group); ok {
		for _, member := range after.Members() {
			name, _ := groupOf(member.Name())
			baseline += change.JSON(name)
		}
	}
	return baseline
}

// StaleError says that a saved plan cannot be applied, because the named things have changed since it was made.
func StaleError(changed ...string) error {
	return remedy.With(fmt.Errorf("the saved plan is stale: %s changed after it was made", strings.Join(changed, ", ")),
		`Nothing was applied. Run "mcpm plan" again`)
}
