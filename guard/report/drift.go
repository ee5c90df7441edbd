package report

import (
	"slices"
	"time"
)

const (
	// driftBelow is the likeness, in percent, under which a prompt has left its anchor.
	driftBelow = 30
	maxDrifts  = 20
)

// Drift is how far the later prompts of a session are from its first.
type Drift struct {
	Client string    `json:"client"`
	Start  time.Time `json:"start"`
	Last   time.Time `json:"last"`
	// Likeness has a number from 0 to 1 for each later prompt, in order; Drifted counts the low ones.
	Likeness []float64 `json:"likeness"`
	Drifted  int       `json:"drifted"`
	// AdviceOnly is always true, and tells a script not to act on the rest.
	AdviceOnly bool `json:"advice_only"`
}

// drifts covers the latest sessions that went beyond their first prompt.
func drifts(scope Scope) []Drift {
	all := []Drift{}
	for _, session := range scope.Anchors {
		if len(session.Later) == 0 || scope.Root != "" && session.Origin != scope.Root || session.Last.Before(scope.Since) {
			continue
		}
		drift := Drift{Client: session.Client, Start: session.Start, Last: session.Last, AdviceOnly: true}
		for _, percent := range session.Later {
			drift.Likeness = append(drift.Likeness, float64(percent)/100)
			if percent < driftBelow {
				drift.Drifted++
			}
		}
		all = append(all, drift)
	}
	all = all[max(0, len(all)-maxDrifts):]
	slices.SortStableFunc(all, func(a, b Drift) int { return a.Start.Compare(b.Start) })
	return all
}
