package relay

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpm/guard/behaviour/flow"
	"mcpm/guard/inspect"
	"mcpm/guard/mcp"
	"mcpm/guard/relay/rule"
	"mcpm/spec/guarding"
)

// codeRefused is the error code of the guard's refusals. It lies outside -32099 to -32000, which MCP and its
// libraries use.
const codeRefused = -31001

// subject is the method of a request and the tool, prompt or page that it names. A peer chose both, so they are
// untrusted.
type subject struct{ method, name string }

// finding records that a rule matched a message.
type finding struct {
	rule   string
	action guarding.Action
	// fixed is true if the rule cannot be overridden or paused.
	fixed bool
	// note is written by the guard. path and excerpt contain a peer's text.
	note, path, excerpt string
	// remedy, if set, replaces the rule's usual advice in a refusal.
	remedy string
	// ruling is the judge's answer. It is logged but never sent to a peer.
	ruling string
	// concern is set for the flow rule.
	concern *flow.Concern
}

// finding returns a finding for a rule, with the action that the guard's settings give that rule.
func (s *session) finding(r rule.Rule, note string) finding {
	found := finding{rule: r.ID, action: r.Action, fixed: r.Fixed, note: note}
	if !r.Fixed {
		found.action = s.Settings.ActionFor(r.ID, r.Action, time.Now())
	}
	// These rules apply to a whole message, so there is nothing to redact.
	if found.action == guarding.Redact {
		found.action = guarding.Block
	}
	return found
}

// findingsOf converts a verdict, keeping the first finding for each rule and action.
func findingsOf(verdict inspect.Verdict) (findings []finding) {
	for _, f := range verdict.Findings {
		if !slices.ContainsFunc(findings, func(earlier finding) bool {
			return earlier.rule == f.Rule && earlier.action == f.Action
		}) {
			findings = append(findings, finding{rule: f.Rule, action: f.Action, path: f.Path, excerpt: f.Excerpt})
		}
	}
	return findings
}

// logAndFilter logs the findings, and returns those that the guard must act on. It leaves out warnings. In observe
// mode or during a pause, it returns only the findings of fixed rules.
func (s *session) logAndFilter(about subject, findings []finding) (enforced []finding) {
	canBeObserved := func(f finding) bool { return !f.fixed && f.action.Stricter(guarding.Warn) }
	observeOnly := slices.ContainsFunc(findings, canBeObserved) &&
		(s.Settings.Mode == guarding.Observe || s.Operator.Paused())
	for _, f := range findings {
		observed := observeOnly && canBeObserved(f)
		if f.action != guarding.Pass {
			s.logEvent(about, f, observed)
		}
		if f.action.Stricter(guarding.Warn) && !observed {
			enforced = append(enforced, f)
		}
	}
	return enforced
}

func withAction(findings []finding, action guarding.Action) (matching []finding) {
	for _, f := range findings {
		if f.action == action {
			matching = append(matching, f)
		}
	}
	return matching
}

func rulesOf(findings []finding) []string {
	rules := make([]string, len(findings))
	for i, f := range findings {
		rules[i] = f.rule
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}

// description names the message in a refusal, without using any text from a peer.
func (msg *message) description() string {
	switch {
	case msg.isReply():
		return "the " + msg.from.name + "'s reply"
	case msg.method == mcp.CallTool:
		return "this call"
	}
	return "this request"
}

// refusalText returns the text of a refusal. A model reads it, so it contains no text from a peer, not even a tool's
// name.
func (s *session) refusalText(description string, findings ...finding) string {
	first := findings[0]
	reason := ""
	if first.note != "" {
		reason = ": " + strings.TrimSuffix(first.note, ".")
	}
	return fmt.Sprintf("mcpm guard refused %s (%s)%s.\n%s", description, strings.Join(rulesOf(findings), ", "), reason,
		s.remedy(first))
}

func (s *session) remedy(found finding) string {
	if found.remedy != "" {
		return found.remedy
	}
	switch found.rule {
	case rule.DefinitionChanged.ID, rule.DefinitionNew.ID:
		return s.Pins.Remedy()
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
	if found.fixed {
		return "This is a fault of the program that sent it; report it to its authors."
	}
	return `Tell the user, who can run "mcpm guard events" to see where the rule matched, ` +
		"and override it in the stack if it is wrong."
}
