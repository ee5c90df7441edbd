package policy

import (
	"fmt"
	"slices"
	"time"

	"mcpm/spec/guarding"
)

// LooserGuard lists the ways in which the next guard settings allow more than the old ones. Each is a phrase such as
// "only observes". rules lists every rule of the guard, with its default action.
func LooserGuard(old, next guarding.Settings, rules []guarding.Rule, now time.Time) []string {
	var loosened []string
	if next.Mode == guarding.Observe && old.Mode != guarding.Observe {
		loosened = append(loosened, "only observes")
	}
	if next.AllowTools == nil && old.AllowTools != nil {
		loosened = append(loosened, "allows every tool")
	}
	if old.AllowTools != nil {
		loosened = append(loosened, describeUncovered("allows ", next.AllowTools, old.AllowTools)...)
	}
	loosened = slices.Concat(loosened,
		describeUncovered("no longer denies ", old.DenyTools, next.DenyTools),
		describeUncovered("no longer asks before ", old.AskTools, slices.Concat(next.AskTools, next.DenyTools)),
		looserConditions(old.Conditions, next.Conditions), looserBudget(old.Budget, next.Budget))
	if old.AskDestructive && !next.AskDestructive {
		loosened = append(loosened, "no longer asks before destructive tools")
	}
	if old.StrictFlow && !next.StrictFlow {
		loosened = append(loosened, "no longer asks before every send")
	}
	for _, rule := range rules {
		// A rule's action can change when an override expires, so compare the actions now and after each expiry.
		for _, when := range []time.Time{
			now, old.Overrides[rule.ID].Until.AddDate(0, 0, 1), next.Overrides[rule.ID].Until.AddDate(0, 0, 1),
		} {
			before, after := old.ActionFor(rule.ID, rule.Action, when), next.ActionFor(rule.ID, rule.Action, when)
			if !when.Before(now) && before.Stricter(after) {
				loosened = append(loosened, fmt.Sprintf("%s is %q where it was %q", rule.ID, after, before))
				break
			}
		}
	}
	return loosened
}

// looserConditions lists the conditions that were removed or weakened. It counts any changed expression as weaker,
// because it cannot tell whether one expression implies another.
func looserConditions(old, next []guarding.Condition) (loosened []string) {
	for _, before := range old {
		id := guarding.ConditionPrefix + before.Name
		sameName := func(after guarding.Condition) bool { return after.Name == before.Name }
		asStrict := func(after guarding.Condition) bool {
			return after.When == before.When && !before.Action.Stricter(after.Action)
		}
		switch index := slices.IndexFunc(next, sameName); {
		case slices.ContainsFunc(next, asStrict):
		case index < 0:
			loosened = append(loosened, "no longer has "+id)
		case next[index].When != before.When:
			loosened = append(loosened, id+" may hold for fewer calls")
		default:
			loosened = append(loosened, fmt.Sprintf("%s is %q where it was %q", id, next[index].Action, before.Action))
		}
	}
	return loosened
}

func looserBudget(old, next guarding.Budget) (loosened []string) {
	for i, limit := range old.Limits() {
		switch before, after := *limit.Value, *next.Limits()[i].Value; {
		case before > 0 && after == 0:
			loosened = append(loosened, "no longer limits "+limit.Name)
		case before > 0 && after > before:
			loosened = append(loosened, fmt.Sprintf("raises %s from %d to %d", limit.Name, before, after))
		}
	}
	return loosened
}

// describeUncovered returns prefix+pattern for each pattern that no element of covering matches. The patterns are
// matched as plain text, so "read_*" is covered by "read_*" or "*", but not by "read_file".
func describeUncovered(prefix string, patterns, covering guarding.Patterns) []string {
	var clauses []string
	for _, pattern := range patterns {
		if !covering.Match(pattern) {
			clauses = append(clauses, prefix+pattern)
		}
	}
	return clauses
}
