// Package hook checks the commands of a client's own shell with the gate, applies the flow rule to the client's own
// tools, and keeps redaction markers out of the client's edits.
//
// It can object to a command but can never allow one. That decision stays with the client and its user.
package hook

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpm/guard/behaviour/flow"
	"mcpm/guard/behaviour/gate"
	"mcpm/guard/events"
	"mcpm/guard/frame"
	"mcpm/guard/inspect"
	"mcpm/guard/marker"
	"mcpm/guard/relay"
	"mcpm/spec/guarding"
	"mcpm/spec/printable"
)

// Tool is the tool name that conditions and the event log use for every client's shell.
const Tool = "shell"

// maxShownBytes is how many bytes of a command the user sees when asked to approve it.
const maxShownBytes = 2000

// Command is a script that a client is about to run, or an address or a query that it is about to send.
type Command struct {
	Script, Dir string
	// Tool is the tool's name in the event log.
	Tool string
	// Call describes the command for the flow rule. It is nil if that rule is off.
	Call *flow.Call
	// CanAsk is true if the client can ask its user for confirmation.
	CanAsk bool
}

// Objection says why a command may not run. Reason contains no text from the command, unless it is for the user.
type Objection struct {
	Reason string
	// Ask is true if the client's user should decide. Otherwise the command is blocked.
	Ask bool
}

// Guard holds the settings that a hook applies, the user's pauses and approvals (Operator), and the event log (Record).
type Guard struct {
	Settings guarding.Settings
	Operator relay.Operator
	Record   func(events.Event)
	// Flow is nil if the flow rule is off.
	Flow *flow.Session
}

// CheckCommand logs the gate's findings for a command, and returns nil if there is no objection.
func (g Guard) CheckCommand(command Command, now time.Time) *Objection {
	if marker.UsedAsValue(command.Script) {
		return g.refuseMarker("command", Tool, now)
	}
	arguments := append(frame.AppendString([]byte(`{"command":`), command.Script), '}')
	matches := gate.New(g.Settings).Call(gate.Call{Tool: Tool, Arguments: arguments, Dir: command.Dir}, now)
	return g.decide(command, "command", matches, now)
}

// decide adds the flow rule's match to those of the gate, and acts on them all. noun is "command" or "request", for
// messages.
func (g Guard) decide(command Command, noun string, matches []gate.Match, now time.Time) *Objection {
	flowMatches, concern := g.checkFlow(command, now)
	// The strictest match comes first.
	if len(matches) > 0 && concern != nil && matches[0].Action.Stricter(flowMatches[0].Action) {
		matches = append(matches, flowMatches...)
	} else {
		matches = append(flowMatches, matches...)
	}
	stopsCommand := func(match gate.Match) bool { return match.Action.Stricter(guarding.Warn) }
	observeOnly := slices.ContainsFunc(matches, stopsCommand) &&
		(g.Settings.Mode == guarding.Observe || g.Operator.Paused())
	var enforced []gate.Match
	for _, match := range matches {
		if match.Action != guarding.Pass {
			g.Record(events.Event{
				Time: now.UTC(), Rule: match.Rule, Action: match.Action, Observed: observeOnly && stopsCommand(match),
				Tool: command.Tool, Note: match.Summary,
			})
		}
		if stopsCommand(match) && !observeOnly {
			enforced = append(enforced, match)
		}
	}
	if len(enforced) == 0 {
		return nil
	}
	if concern != nil && !stopsCommand(flowMatches[0]) {
		concern = nil
	}
	return g.objectionFor(command, noun, enforced, concern, now)
}

// objectionFor blocks a command or asks for approval. The strictest match must come first. concern is nil unless the
// flow rule is among the matches.
func (g Guard) objectionFor(
	command Command, noun string, enforced []gate.Match, concern *flow.Concern, now time.Time,
) *Objection {
	var rules []string
	for _, match := range enforced {
		rules = append(rules, match.Rule)
	}
	slices.Sort(rules)
	cause := fmt.Sprintf("this %s (%s): %s", noun, strings.Join(rules, ", "),
		strings.TrimSuffix(enforced[0].Summary, "."))
	if enforced[0].Action != guarding.Ask {
		return &Objection{
			Reason: "mcpm guard refused " + cause +
				".\nDo not look for another way to do the same. Tell the user, who can do it or change the guard in the stack.",
		}
	}
	summary := sanitize(command.Script) + " in " + sanitize(command.Dir)
	if concern != nil {
		summary += ". " + concern.Explain(sanitize)
	}
	// Always create an approval code, because even a client that can ask its user may be running unattended.
	approved, code := g.Operator.TakeApproval(relay.Question{
		Digest: fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", rules, command.Dir, command.Script))),
		Rules:  rules, Summary: summary,
	})
	if approved {
		g.Record(events.Event{
			Time: now.UTC(), Rule: enforced[0].Rule, Action: guarding.Pass, Tool: command.Tool, Note: events.ApprovedNote,
		})
		if concern != nil {
			g.Flow.Approve(concern)
		}
		return nil
	}
	remedy := fmt.Sprintf(`Ask the user to run "mcpm guard accept %s" in a terminal, then try again.`, code)
	if command.CanAsk {
		remedy = fmt.Sprintf(`Where no prompt is shown, the user can run "mcpm guard accept %s" in a terminal.`, code)
	}
	if command.CanAsk && concern != nil {
		remedy = concern.Explain(sanitize) + "\n" + remedy
		g.Flow.Await(command.Call, concern)
	}
	return &Objection{
		Reason: "mcpm guard held " + cause + ", so it needs the user's approval.\n" + remedy, Ask: command.CanAsk,
	}
}

// sanitize redacts, truncates and escapes a text. It redacts first, because a truncated secret would not be recognised.
func sanitize(text string) string {
	clean, _ := inspect.New(inspect.Options{}).Redact([]byte(text))
	if len(clean) > maxShownBytes {
		return printable.Line(fmt.Sprintf("%s… (%d more bytes)", strings.ToValidUTF8(string(clean[:maxShownBytes]), ""),
			len(clean)-maxShownBytes))
	}
	return printable.Line(string(clean))
}
