package report

import (
	"slices"
	"time"
)

const (
	// driftThreshold is the similarity to a session's first prompt, in percent, below which a prompt counts as having
	// drifted.
	driftThreshold = 30
	maxDrifts      = 20
)

// PromptDrift measures how far the user's later prompts in a session are from the first.
type PromptDrift struct {
	Client string    `json:"client"`
	Start  time.Time `json:"start"`
	Last   time.Time `json:"last"`
	// Similarity holds each later prompt's similarity to the first, from 0 to 1. Drifted counts those below the
	// threshold.
	Similarity []float64 `json:"likeness"`
	Drifted    int       `json:"drifted"`
	// AdviceOnly is always true. It tells a script not to act on these numbers.
	AdviceOnly bool `json:"advice_only"`
}

// drifts returns the drift of the latest sessions that had more than one prompt.
func drifts(scope Scope) []PromptDrift {
	list := []PromptDrift{}
	for _, session := range scope.Anchors {
		if len(session.Later) == 0 || scope.Root != "" && session.Origin != scope.Root || session.Last.Before(scope.Since) {
			continue
		}
		drift := PromptDrift{Client: session.Client, Start: session.Start, Last: session.Last, AdviceOnly: true}
		for _, percent := range session.Later {
			drift.Similarity = append(drift.Similarity, float64(percent)/100)
			if percent < driftThreshold {
				drift.Drifted++
			}
		}
		list = append(list, drift)
	}
	list = list[max(0, len(list)-maxDrifts):]
	slices.SortStableFunc(list, func(a, b PromptDrift) int { return a.Start.Compare(b.Start) })
	return list
}
