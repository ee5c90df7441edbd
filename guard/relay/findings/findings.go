// Package findings says what a relay has found in a message, to the event log, the model, the user and the judge.
package findings

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpm/guard/behaviour/flow"
	"mcpm/guard/inspect"
	"mcpm/guard/relay/rule"
	"mcpm/guard/relay/setup"
	"mcpm/guard/relay/stdio"
	"mcpm/spec/guarding"
)

// MaxName is the longest method, tool or prompt name that is accepted, in bytes.
const MaxName = 1024

// Reporter makes, logs and words the findings of one session. Its methods must not be called concurrently.
type Reporter struct {
	// Config points to the session's configuration, so the reporter sees each change to it.
	Config *setup.Config
	// Redactor redacts the text that the guard logs. It ignores overrides that would let a secret through.
	Redactor func() *inspect.Inspector
	// Stderr is the client's log.
	Stderr *stdio.Outbox
	// After runs a function after a delay, when no method of the reporter is running.
	After func(time.Duration, func()) *time.Timer
	// counters limits how many events of each rule and action are logged.
	counters map[string]*eventCounter
}

// Subject is the method of a request and the tool, prompt or page that it names. A peer chose both, so they are
// untrusted.
type Subject struct{ Request, Name string }

// Finding records that a rule matched a message.
type Finding struct {
	Rule   string
	Action guarding.Action
	// Fixed is true if neither the stack nor "mcpm guard pause" can change the rule's action.
	Fixed bool
	// Note is written by the guard. Path and Excerpt contain a peer's text.
	Note, Path, Excerpt string
	// Remedy, if set, replaces the rule's usual advice in a refusal.
	Remedy string
	// Ruling is the judge's answer. It is logged but never sent to a peer.
	Ruling string
	// Concern is set for the flow rule.
	Concern *flow.Concern
}

// NewFinding returns a finding for a rule, with the action that the guard's settings give that rule.
func (r *Reporter) NewFinding(broken rule.Rule, note string) Finding {
	found := Finding{Rule: broken.ID, Action: broken.Action, Fixed: broken.Fixed, Note: note}
	if !broken.Fixed {
		found.Action = r.Config.Settings.ActionFor(broken.ID, broken.Action, time.Now())
	}
	// These rules apply to a whole message, so there is nothing to redact.
	if found.Action == guarding.Redact {
		found.Action = guarding.Block
	}
	return found
}

// Of converts an inspector's verdict to findings, keeping the first for each rule and action.
func Of(verdict inspect.Verdict) (findings []Finding) {
	for _, f := range verdict.Findings {
		if !slices.ContainsFunc(findings, func(earlier Finding) bool {
			return earlier.Rule == f.Rule && earlier.Action == f.Action
		}) {
			findings = append(findings, Finding{Rule: f.Rule, Action: f.Action, Path: f.Path, Excerpt: f.Excerpt})
		}
	}
	return findings
}

// LogAndFilter logs the findings, and returns those that the guard must act on. It leaves out warnings. In observe mode
// or during "mcpm guard pause", it returns only the findings of fixed rules.
func (r *Reporter) LogAndFilter(about Subject, findings []Finding) (enforced []Finding) {
	canBeObserved := func(f Finding) bool { return !f.Fixed && f.Action.Stricter(guarding.Warn) }
	observeOnly := slices.ContainsFunc(findings, canBeObserved) &&
		(r.Config.Settings.Mode == guarding.Observe || r.Config.Operator.Paused())
	for _, f := range findings {
		observed := observeOnly && canBeObserved(f)
		if f.Action != guarding.Pass {
			r.log(about, f, observed)
		}
		if f.Action.Stricter(guarding.Warn) && !observed {
			enforced = append(enforced, f)
		}
	}
	return enforced
}

// WithAction returns the findings that have an action.
func WithAction(findings []Finding, action guarding.Action) (matching []Finding) {
	for _, f := range findings {
		if f.Action == action {
			matching = append(matching, f)
		}
	}
	return matching
}

// Rules returns the sorted ids of the findings' rules.
func Rules(findings []Finding) []string {
	rules := make([]string, len(findings))
	for i, f := range findings {
		rules[i] = f.Rule
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}

// RefusalText returns the text of a refusal. A model reads it, so it contains no text from a peer, not even a tool's
// name.
func (r *Reporter) RefusalText(description string, findings ...Finding) string {
	first := findings[0]
	reason := ""
	if first.Note != "" {
		reason = ": " + strings.TrimSuffix(first.Note, ".")
	}
	return fmt.Sprintf("mcpm guard refused %s (%s)%s.\n%s", description, strings.Join(Rules(findings), ", "), reason,
		r.remedy(first))
}

// remedy returns the advice for a model at the end of a refusal.
func (r *Reporter) remedy(found Finding) string {
	if found.Remedy != "" {
		return found.Remedy
	}
	switch found.Rule {
	case rule.DefinitionChanged.ID, rule.DefinitionNew.ID:
		return r.Config.Pins.Remedy()
	case rule.DefinitionUnlisted.ID:
		return "List what the server offers again, and use a name from that list."
	case rule.ToolFiltered.ID:
		return "Use another tool. The user can change allow_tools and deny_tools in the stack."
	case rule.ToolAsk.ID:
		return "Call the tool again to ask the user for a new approval."
	case rule.ElicitationFlood.ID, rule.SamplingFlood.ID, rule.RequestOverflow.ID:
		return "Wait a minute before trying again."
	case rule.FrameTooLarge.ID:
		return "Send or request less data at a time."
	}
	if found.Fixed {
		return "This is a fault of the program that sent it; report it to its authors."
	}
	return `Tell the user, who can run "mcpm guard events" to see where the rule matched, ` +
		"and override it in the stack if it is wrong."
}

// ShouldWithhold reports whether the findings keep a definition from the client. A finding that would ask the user
// withholds it too, because the guard does not ask about lists.
func ShouldWithhold(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Action.Stricter(guarding.Redact) })
}
