// Package hook puts the gate before the commands of a client's own shell, and keeps redaction markers out of its edits.
//
// It can object to a command, and has no way to allow one: that stays with the client and its user.
package hook

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpm/guard/behaviour/gate"
	"mcpm/guard/events"
	"mcpm/guard/frame"
	"mcpm/guard/inspect"
	"mcpm/guard/marker"
	"mcpm/guard/relay"
	"mcpm/spec/guarding"
	"mcpm/spec/printable"
)

// Tool is what a stack's conditions and the event log call the shell of every client.
const Tool = "shell"

// maxShown is how much of a command the user is shown when asked to approve it.
const maxShown = 2000

// Command is a script that a client is about to run.
type Command struct {
	Script, Dir string
	// CanAsk says that the client would put a question to its user.
	CanAsk bool
}

// Objection is why a command may not simply run. Its reason holds no text of the command.
type Objection struct {
	Reason string
	// Ask leaves the answer to the client's user; without it the command is stopped.
	Ask bool
}

// Guard is the guard that a hook follows.
type Guard struct {
	Settings guarding.Settings
	Operator relay.Operator
	Record   func(events.Event)
}

// Judge logs what the gate finds in a command, and returns nil if nothing stands against it.
func (g Guard) Judge(command Command, now time.Time) *Objection {
	if marker.Carried(command.Script) {
		return g.refuseMarker("command", Tool, now)
	}
	arguments := append(frame.AppendString([]byte(`{"command":`), command.Script), '}')
	matches := gate.New(g.Settings).Call(gate.Call{Tool: Tool, Arguments: arguments, Dir: command.Dir}, now)
	acts := func(match gate.Match) bool { return match.Action.Stricter(guarding.Warn) }
	excused := slices.ContainsFunc(matches, acts) && (g.Settings.Mode == guarding.Observe || g.Operator.Paused())
	var acting []gate.Match
	for _, match := range matches {
		if match.Action != guarding.Pass {
			g.Record(events.Event{
				Time: now.UTC(), Rule: match.Rule, Action: match.Action, Observed: excused && acts(match), Tool: Tool,
				Note: match.Summary,
			})
		}
		if acts(match) && !excused {
			acting = append(acting, match)
		}
	}
	if len(acting) == 0 {
		return nil
	}
	return g.object(command, acting, now)
}

// object takes the matches with the strictest first.
func (g Guard) object(command Command, acting []gate.Match, now time.Time) *Objection {
	var rules []string
	for _, match := range acting {
		rules = append(rules, match.Rule)
	}
	slices.Sort(rules)
	cause := fmt.Sprintf("this command (%s): %s", strings.Join(rules, ", "), strings.TrimSuffix(acting[0].Summary, "."))
	if acting[0].Action != guarding.Ask {
		return &Objection{
			Reason: "mcpm guard refused " + cause +
				".\nDo not look for another way to do the same. Tell the user, who can do it or change the guard in the stack.",
		}
	}
	// A client that can ask may have nobody to ask, so there is always a code.
	approved, code := g.Operator.Approved(relay.Question{
		Digest: fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", rules, command.Dir, command.Script))),
		Rules:  rules, Summary: shown(command.Script) + " in " + shown(command.Dir),
	})
	if approved {
		g.Record(events.Event{
			Time: now.UTC(), Rule: acting[0].Rule, Action: guarding.Pass, Tool: Tool, Note: events.ApprovedNote,
		})
		return nil
	}
	remedy := fmt.Sprintf(`Ask the user to run "mcpm guard accept %s" in a terminal, then try again.`, code)
	if command.CanAsk {
		remedy = fmt.Sprintf(`Where no prompt is shown, the user can run "mcpm guard accept %s" in a terminal.`, code)
	}
	return &Objection{
		Reason: "mcpm guard held " + cause + ", so it needs the user's approval.\n" + remedy, Ask: command.CanAsk,
	}
}

// shown cuts a text only once it is redacted.
func shown(text string) string {
	clean, _ := inspect.New(inspect.Options{}).Redact([]byte(text))
	if len(clean) > maxShown {
		return printable.Line(fmt.Sprintf("%s… (%d more bytes)", strings.ToValidUTF8(string(clean[:maxShown]), ""),
			len(clean)-maxShown))
	}
	return printable.Line(string(clean))
}
