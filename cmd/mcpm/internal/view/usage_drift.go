package view

import (
	"fmt"
	"strings"

	"mcpm/guard/report"
)

// driftSection shows, for each session, how much the user's later prompts resemble the first. "Drift" here means
// straying from that first prompt, and not a change made outside mcpm.
func driftSection(drifts []report.PromptDrift) section {
	part := section{
		Title: "Drift from the first prompt",
		Note: "Advice only: it compares the words of your prompts, from 0 (none shared) to 1, and not what " +
			"the agent did.",
		Headings: []string{"started", "client", "drifted", "likeness, latest last"},
	}
	shares := chart{Title: "Share of later prompts that drifted"}
	for _, drift := range drifts {
		var scores []string
		for _, likeness := range drift.Similarity[max(0, len(drift.Similarity)-maxListed):] {
			scores = append(scores, fmt.Sprintf("%.2f", likeness))
		}
		drifted := fmt.Sprintf("%d of %d", drift.Drifted, len(drift.Similarity))
		part.Rows = append(part.Rows, []string{formatMinute(drift.Start), drift.Client, drifted, strings.Join(scores, " ")})
		shares.Bars = append(shares.Bars, bar{
			formatMinute(drift.Start) + " " + drift.Client, drifted, float64(drift.Drifted) / float64(len(drift.Similarity)),
		})
	}
	part.Charts = []chart{shares}
	return part
}
