package status

import (
	"cmp"
	"maps"
	"slices"

	"mcpm/guard/events"
	"mcpm/guard/mcp"
	"mcpm/guard/relay/rule"
	"mcpm/plan/workspace"
	"mcpm/providers/disk"
	"mcpm/spec/guarding"
)

// GuardFinding counts the events of one server, rule and action.
type GuardFinding struct {
	Server string          `json:"server"`
	Rule   string          `json:"rule"`
	Action guarding.Action `json:"action"`
	// Observed is true if the guard only logged what it would have done.
	Observed bool `json:"observed,omitempty"`
	Count    int  `json:"count"`
}

// seenEvents marks the last event that the user has seen in a summary.
type seenEvents struct {
	disk.Versioned
	Last events.Mark `json:"last"`
}

var seenEventsFormat = disk.Format[seenEvents]{Name: "mark in the event log", Version: 1, Remedy: "Delete it"}

// unseenFindings sums up what a stack's guards have found since the last summary, strictest first. Calling markSeen
// leaves these events out of the next summary.
func unseenFindings(ws *workspace.Workspace, stackName string) (_ []GuardFinding, markSeen func(), _ error) {
	path := ws.Checkout.SeenEventsPath()
	seen, _ := seenEventsFormat.Load(path) // Without the mark, the summary starts at the beginning.
	counts, next := map[GuardFinding]int{}, seenEvents{seenEventsFormat.Current(), seen.Last}
	for entry, err := range events.After(ws.Home.EventsDir(), seen.Last) {
		if err != nil {
			return nil, func() {}, err
		}
		next.Last = entry.Mark
		// A tool that a filter hides from a list is not counted, since the stack asks for that. A call to such a tool is.
		isExpected := entry.Rule == rule.ToolFiltered.ID && entry.Method != mcp.CallTool
		if entry.Stack == stackName && entry.Action != guarding.Pass && !isExpected {
			counts[GuardFinding{entry.Server, entry.Rule, entry.Action, entry.Observed, 0}] += entry.Times()
		}
	}
	found := slices.Collect(maps.Keys(counts))
	for i := range found {
		found[i].Count = counts[found[i]]
	}
	slices.SortFunc(found, func(a, b GuardFinding) int {
		return cmp.Or(slices.Index(guarding.Actions, b.Action)-slices.Index(guarding.Actions, a.Action),
			b.Count-a.Count, cmp.Compare(a.Server, b.Server), cmp.Compare(a.Rule, b.Rule))
	})
	return found, func() {
		if next.Last != seen.Last && disk.Exists(ws.Checkout.RecordPath()) {
			_ = seenEventsFormat.Save(path, next) // If this fails, the user sees the same events again.
		}
	}, nil
}
