package plan

import (
	"maps"
	"slices"

	"mcpm/guard/pins"
	"mcpm/plan/pinning"
	"mcpm/plan/policy"
	"mcpm/providers/state"
)

// ToolsDiff is how what a server tells a model changes.
type ToolsDiff struct {
	Total int `json:"total"`
	// Tokens is an estimate.
	Tokens  int               `json:"estimated_tokens"`
	Changes []pins.Difference `json:"changes"`
}

// catalogs holds the definitions of the servers that have given theirs.
type catalogs map[string]pins.Catalog

func diffTools(before, after pins.Catalog) *ToolsDiff {
	diff := &ToolsDiff{Changes: pins.Compare(before, after)}
	diff.Total, diff.Tokens = policy.Measure(after, func(string) bool { return true })
	if len(diff.Changes) == 0 {
		return nil
	}
	return diff
}

// recapture gives the server its desired capture, and says if the lock changes
// by that or the server has yet to be asked. One that runs unguarded, as it was
// applied and with no capture in the lock, is left in peace.
func (d *differ) recapture(name string, changes bool) []Reason {
	captured, fits := d.desired.Captures[name]
	old, locked := d.captures[name]
	_, due := d.desired.Recipes[name]
	switch {
	case fits:
		d.captures[name] = captured
		if old.Capture != captured.Capture {
			return []Reason{NewlyCaptured}
		}
	case d.desired.Captures == nil || d.desired.Frozen:
	case due && d.reached(name) && (changes && d.desired.tracked(name) || locked || d.desired.guarded(name)):
		d.out.Uncaptured = append(d.out.Uncaptured, name)
		return []Reason{NotCaptured}
	case locked && !due:
		delete(d.captures, name)
		return []Reason{Unpins}
	}
	return nil
}

// reached reports whether mcpm itself starts or dials the server. Only "mcpm lock" asks the others.
func (d *differ) reached(name string) bool {
	server := d.desired.Record.Servers[name]
	return !server.Disabled && (server.Remote == nil || server.Bridged)
}

// tracked is false for a command or a URL that mcpm neither guards nor bridges to. A lock
// says nothing else of such a one, so it is captured only by "mcpm lock".
func (d Desired) tracked(name string) bool {
	server := d.Record.Servers[name]
	return server.Package != nil && server.Remote == nil || server.Bridged || d.guarded(name)
}

// judged adds what the servers tell a model to the evidence about them.
func (d Desired) judged(
	dossiers map[string]policy.ServerEvidence, locked pinning.Captures, applied state.Record,
) map[string]policy.ServerEvidence {
	dossiers = maps.Clone(dossiers)
	for name, dossier := range dossiers {
		dossier.Capture, dossier.Tools = d.Captures[name].Capture, d.catalogs[name]
		dossier.Issuers = []string{locked[name].Issuer, applied.Servers[name].Tools.Issuer}
		dossiers[name] = dossier
	}
	return dossiers
}

// WithCaptures returns the plan as it is once its trees are installed and its servers have been asked for their tools.
func (p Plan) WithCaptures(captures pinning.Captures) (Plan, error) {
	desired, err := p.Desired.withCaptures(captures)
	if err != nil {
		return Plan{}, err
	}
	p.Desired, p.Changeset = desired, Diff(desired, p.Observed, p.selected)
	p.Installs = nil
	return p, nil
}

// News returns what this report says of the servers' tools that an earlier one did not.
func (r Report) News(earlier Report) Report {
	news := Report{FormatVersion: r.FormatVersion, Tools: r.Tools}
	for _, change := range r.Changes {
		if slices.Contains(change.Reasons, NewlyCaptured) && change.Tools != nil {
			news.Changes = append(news.Changes, Change{Address: change.Address, Action: change.Action, Tools: change.Tools})
		}
	}
	known := map[string]bool{}
	for _, found := range earlier.Findings {
		known[found.Message] = true
	}
	for _, found := range r.Findings {
		if !known[found.Message] {
			news.Findings = append(news.Findings, found)
		}
	}
	return news
}
