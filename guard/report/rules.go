package report

import (
	"cmp"
	"iter"
	"slices"

	"mcpm/guard/events"
	"mcpm/spec/guarding"
	"mcpm/spec/sorted"
)

// RuleSummary counts the events of one rule.
type RuleSummary struct {
	Rule    string                  `json:"rule"`
	Events  int                     `json:"events"`
	Actions map[guarding.Action]int `json:"actions"`
	// Observed counts the actions that observe mode or a pause suppressed. Approved counts the user's approvals.
	Observed int      `json:"observed"`
	Approved int      `json:"approved"`
	Servers  []string `json:"servers"`
}

// summariseEvents counts the events in a scope by rule, with the most frequent rule first.
func summariseEvents(scope Scope, log iter.Seq2[events.Event, error]) ([]RuleSummary, error) {
	rules := map[string]*RuleSummary{}
	for event, err := range log {
		if err != nil {
			return nil, err
		}
		if scope.Root != "" && event.Stack != scope.Stack || event.Time.Before(scope.Since) {
			continue
		}
		rule := rules[event.Rule]
		if rule == nil {
			rule = &RuleSummary{Rule: event.Rule, Actions: map[guarding.Action]int{}}
			rules[event.Rule] = rule
		}
		rule.Events += event.Times()
		switch {
		case event.Observed:
			rule.Observed += event.Times()
		case event.Approved():
			rule.Approved += event.Times()
		default:
			rule.Actions[event.Action] += event.Times()
		}
		if !slices.Contains(rule.Servers, event.Server) {
			rule.Servers = append(rule.Servers, event.Server)
		}
	}
	summaries := []RuleSummary{}
	for _, id := range sorted.Keys(rules) {
		slices.Sort(rules[id].Servers)
		summaries = append(summaries, *rules[id])
	}
	slices.SortStableFunc(summaries, func(a, b RuleSummary) int { return cmp.Compare(b.Events, a.Events) })
	return summaries, nil
}
