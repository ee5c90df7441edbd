package policy

import (
	"fmt"
	"slices"
	"time"

	"mcpm/spec/guarding"
)

// LooserGuard says, in a clause each, what one guard lets past that another did not.
func LooserGuard(old, next guarding.Settings, rules []guarding.Rule, now time.Time) []string {
	var gains []string
	if next.Mode == guarding.Observe && old.Mode != guarding.Observe {
		gains = append(gains, "only observes")
	}
	if next.AllowTools == nil && old.AllowTools != nil {
		gains = append(gains, "allows every tool")
	}
	if old.AllowTools != nil {
		gains = append(gains, uncovered("allows ", next.AllowTools, old.AllowTools)...)
	}
	gains = slices.Concat(gains,
		uncovered("no longer denies ", old.DenyTools, next.DenyTools),
		uncovered("no longer asks before ", old.AskTools, slices.Concat(next.AskTools, next.DenyTools)),
		looserConditions(old.Conditions, next.Conditions), looserBudget(old.Budget, next.Budget))
	if old.AskDestructive && !next.AskDestructive {
		gains = append(gains, "no longer asks before destructive tools")
	}
	for _, rule := range rules {
		// Each override's last day, and the day after it, are the times at which the answer can turn.
		for _, at := range []time.Time{
			now, old.Overrides[rule.ID].Until.AddDate(0, 0, 1), next.Overrides[rule.ID].Until.AddDate(0, 0, 1),
		} {
			was, is := old.ActionFor(rule.ID, rule.Action, at), next.ActionFor(rule.ID, rule.Action, at)
			if !at.Before(now) && was.Stricter(is) {
				gains = append(gains, fmt.Sprintf("%s is %q where it was %q", rule.ID, is, was))
				break
			}
		}
	}
	return gains
}

// looserConditions cannot tell whether one expression covers another, so any change counts.
func looserConditions(old, next []guarding.Condition) (gains []string) {
	for _, was := range old {
		id := guarding.ConditionPrefix + was.Name
		switch at := slices.IndexFunc(next, func(is guarding.Condition) bool { return is.Name == was.Name }); {
		case slices.ContainsFunc(next, func(is guarding.Condition) bool {
			return is.When == was.When && !was.Action.Stricter(is.Action)
		}):
		case at < 0:
			gains = append(gains, "no longer has "+id)
		case next[at].When != was.When:
			gains = append(gains, id+" may hold for fewer calls")
		default:
			gains = append(gains, fmt.Sprintf("%s is %q where it was %q", id, next[at].Action, was.Action))
		}
	}
	return gains
}

func looserBudget(old, next guarding.Budget) (gains []string) {
	for i, limit := range old.Limits() {
		switch was, is := *limit.Value, *next.Limits()[i].Value; {
		case was > 0 && is == 0:
			gains = append(gains, "no longer limits "+limit.Name)
		case was > 0 && is > was:
			gains = append(gains, fmt.Sprintf("raises %s from %d to %d", limit.Name, was, is))
		}
	}
	return gains
}

// uncovered takes a pattern's star for a letter, which only another star matches.
func uncovered(verb string, patterns, by guarding.Patterns) []string {
	var clauses []string
	for _, pattern := range patterns {
		if !by.Match(pattern) {
			clauses = append(clauses, verb+pattern)
		}
	}
	return clauses
}
