package change

import (
	"slices"

	"mcpm/plan/policy"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

// FormatVersion is the format_version of everything that mcpm prints as JSON.
const FormatVersion = 1

// Report is the part of a [Set] that users see. It contains no secrets, and no values from unmanaged entries.
type Report struct {
	FormatVersion int               `json:"format_version"`
	Changes       []Change          `json:"changes"`
	Findings      []finding.Finding `json:"findings"`
	// Base is the git ref that a review compares with.
	Base string `json:"base,omitempty"`
	// Tools says how many tool definitions each client's model will be given once the changes are made.
	Tools []policy.ContextSize `json:"tools,omitempty"`
}

// NewReport sorts changes and findings into the order in which a plan shows them.
func NewReport(changes []Change, findings []finding.Finding) Report {
	report := Report{
		FormatVersion: FormatVersion,
		Changes:       append([]Change{}, changes...),
		Findings:      append([]finding.Finding{}, findings...),
	}
	slices.SortStableFunc(report.Changes, func(a, b Change) int { return addr.Compare(a.Address, b.Address) })
	finding.Sort(report.Findings)
	return report
}

// Count returns how many changes have the action.
func (r Report) Count(action Action) int {
	var count int
	for _, change := range r.Changes {
		if change.Action == action {
			count++
		}
	}
	return count
}

// Refused reports whether a finding forbids the apply.
func (r Report) Refused() bool { return finding.HasError(r.Findings) }

// Pending reports whether an apply has anything to do.
func (r Report) Pending() bool {
	return len(r.Changes) > 0 ||
		slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Rule == finding.InterruptedApply })
}

// AddedSince returns the newly captured tools, and the changes to guards and the findings that the earlier report did
// not have.
func (r Report) AddedSince(earlier Report) Report {
	added := Report{FormatVersion: r.FormatVersion, Tools: r.Tools}
	for _, change := range r.Changes {
		if slices.Contains(change.Reasons, NewlyCaptured) && change.Tools != nil {
			added.Changes = append(added.Changes, Change{Address: change.Address, Action: change.Action, Tools: change.Tools})
		}
		if change.Address.Kind() == addr.KindGuard {
			added.Changes = append(added.Changes, change.notShownIn(earlier)...)
		}
	}
	known := map[string]bool{}
	for _, found := range earlier.Findings {
		known[found.Message] = true
	}
	for _, found := range r.Findings {
		if !known[found.Message] {
			added.Findings = append(added.Findings, found)
		}
	}
	return added
}

// notShownIn returns what an earlier report did not show of a change, such as the labels that a guard gives to tools
// that were captured since.
func (c Change) notShownIn(earlier Report) []Change {
	for _, shown := range earlier.Changes {
		if shown.Address == c.Address {
			c.Before = shown.After
			c.Wider = slices.DeleteFunc(slices.Clone(c.Wider), func(w string) bool { return slices.Contains(shown.Wider, w) })
		}
	}
	if EqualJSON(c.Before, c.After) && len(c.Wider) == 0 {
		return nil
	}
	return []Change{c}
}
