// Package gate finds what is destructive in a call of a tool or in a shell command.
//
// It runs no part of a call, and asks git only whether a folder holds sources. It is a
// protection from accidents: a script in a file, an alias or another language gets past it, and confinement is the
// boundary.
package gate

import (
	"slices"
	"time"

	"mcpm/guard/frame"
	"mcpm/spec/guarding"
)

// Call is a call of a tool.
type Call struct {
	Tool      string
	Arguments frame.Value
	// Destructive says that the tool's pinned definition does not rule that out.
	Destructive bool
	// Dir is where its relative paths start, if that is on this machine.
	Dir string
}

// Match is a rule, or a stack's condition, that holds for a call.
type Match struct {
	Rule string
	// Action is warn, ask or block, with the overrides applied. The mode and pauses are left to the caller.
	Action guarding.Action
	// Summary is a short clause, such as "it forces a push". It holds no text of the call's.
	Summary string
	// Path is the argument, as in params.arguments.command, if it is about one. Its keys are the call's text.
	Path string
}

// Gate applies the rules as a guard block sets them. It is safe for concurrent use.
type Gate struct {
	settings   guarding.Settings
	conditions []compiled
}

// New returns the gate of a guard. A condition that it cannot read holds for every call.
func New(settings guarding.Settings) *Gate {
	return &Gate{settings: settings, conditions: compile(settings.Conditions)}
}

// Call judges a call by the commands, SQL and paths in its arguments, by its
// name and switches, and by the stack's conditions. Each rule is given once, the strictest first.
func (g *Gate) Call(call Call, now time.Time) []Match {
	s := newScan()
	s.call(call.Tool, call.Arguments)
	if tracksFiles(call.Dir, s.outputs) {
		s.note(recursiveDelete)
	}
	if call.Destructive && g.settings.AskDestructive {
		s.path = nil
		s.note(destructiveTool)
	}
	return g.matches(s, g.conditionsOn(call), now)
}

func (g *Gate) matches(s *scan, matches []Match, now time.Time) []Match {
	for _, found := range s.found {
		r := rules[found.rule]
		action := g.settings.ActionFor(r.id, r.action, now)
		// No part of a command can be hidden from what is to run it.
		if action == guarding.Redact {
			action = guarding.Block
		}
		if action != guarding.Pass {
			matches = append(matches, Match{Rule: r.id, Action: action, Summary: "it " + r.summary, Path: found.path})
		}
	}
	slices.SortStableFunc(matches, func(a, b Match) int {
		return slices.Index(guarding.Actions, b.Action) - slices.Index(guarding.Actions, a.Action)
	})
	return matches
}
