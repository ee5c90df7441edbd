package relay

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpm/guard/inspect"
	"mcpm/spec/guarding"
)

// The codes of the guard's errors. Those from -32099 to -32000 belong to MCP and its libraries.
const (
	codeRefused  = -31001
	codeInvalid  = -32600
	codeInternal = -32603
	codeSyntax   = -32700
)

// subject is what a message is about. Both are a peer's text.
type subject struct{ method, name string }

// finding is a rule that has fired.
type finding struct {
	rule   string
	action guarding.Action
	fixed  bool
	// note is the guard's own text; path and excerpt hold a peer's.
	note, path, excerpt string
	// remedy, if set, takes the place of the rule's in a refusal.
	remedy string
	// ruling is what the judge has said, for the log alone.
	ruling string
}

func (s *session) finding(r rule, note string) finding {
	found := finding{rule: r.id, action: r.action, fixed: r.fixed, note: note}
	if !r.fixed {
		found.action = s.Settings.ActionFor(r.id, r.action, time.Now())
	}
	// These rules are about whole messages, of which no part can be hidden.
	if found.action == guarding.Redact {
		found.action = guarding.Block
	}
	return found
}

// findingsOf keeps the first finding of each rule and action.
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

// weigh records findings, and returns those that call for more than a warning and that neither the mode nor a pause
// excuses.
func (s *session) weigh(about subject, findings []finding) (acting []finding) {
	excusable := func(f finding) bool { return !f.fixed && f.action.Stricter(guarding.Warn) }
	excused := slices.ContainsFunc(findings, excusable) && (s.Settings.Mode == guarding.Observe || s.Operator.Paused())
	for _, f := range findings {
		observed := excused && excusable(f)
		if f.action != guarding.Pass {
			s.record(about, f, observed)
		}
		if f.action.Stricter(guarding.Warn) && !observed {
			acting = append(acting, f)
		}
	}
	return acting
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

// description names a message in the guard's own words.
func (p *passage) description() string {
	switch {
	case p.isReply():
		return "the " + p.from.name + "'s reply"
	case p.method == callTool:
		return "this call"
	}
	return "this request"
}

// refusal is read by a model, so it holds no text of a peer's: not even a tool's name.
func (s *session) refusal(what string, findings ...finding) string {
	first := findings[0]
	because := ""
	if first.note != "" {
		because = ": " + strings.TrimSuffix(first.note, ".")
	}
	return fmt.Sprintf("mcpm guard refused %s (%s)%s.\n%s", what, strings.Join(rulesOf(findings), ", "), because,
		s.remedy(first))
}

func (s *session) remedy(found finding) string {
	if found.remedy != "" {
		return found.remedy
	}
	switch found.rule {
	case definitionChanged.id, definitionNew.id:
		return s.Pins.Remedy()
	case definitionUnlisted.id:
		return "List what the server offers again, and use a name from that list."
	case toolFiltered.id:
		return "Use another tool. The user can change allow_tools and deny_tools in the stack."
	case toolAsk.id:
		return "Call the tool again to ask the user anew."
	case elicitationFlood.id, samplingFlood.id, requestOverflow.id:
		return "Wait a minute before trying again."
	case frameTooLarge.id:
		return "Ask for, or send, less at a time."
	}
	if found.fixed {
		return "This is a fault of the program that sent it; report it to its authors."
	}
	return `Tell the user, who can run "mcpm guard events" to see where the rule matched, and override it in the stack if it is wrong.`
}
