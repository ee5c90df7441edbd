// Package gate detects destructive actions in a tool call or a shell command.
//
// It never runs any part of a call. The only program that it starts is git, to ask whether a folder holds tracked
// files. The gate protects against accidents, not attacks: a script file, an alias or another language gets past
// it. The sandbox is the security boundary.
package gate

import (
	"slices"
	"time"

	"mcpm/guard/frame"
	"mcpm/spec/guarding"
)

// Call is a tool call to be checked.
type Call struct {
	Tool      string
	Arguments frame.Value
	// Destructive is true unless the tool's pinned definition says that the tool is not destructive.
	Destructive bool
	// Dir is the folder that relative paths are resolved against, or "" if the server runs on another machine.
	Dir string
}

// Match is a rule, or a condition from the stack, that a call matches.
type Match struct {
	Rule string
	// Action is warn, ask or block, after overrides. The caller must apply the guard's mode, and check whether the user
	// has paused the guard.
	Action guarding.Action
	// Summary is a short clause, such as "it forces a push". It contains no text from the call.
	Summary string
	// Path locates the argument that matched, if any, as in params.arguments.command. Its keys come from the call, so
	// they are untrusted.
	Path string
}

// Gate applies the rules with the settings of one guard block. It is safe for concurrent use.
type Gate struct {
	settings   guarding.Settings
	conditions []compiledCondition
}

// New returns a gate with the given settings. A condition that cannot be parsed matches every call.
func New(settings guarding.Settings) *Gate {
	return &Gate{settings: settings, conditions: compile(settings.Conditions)}
}

// Call checks the commands, SQL and paths in a call's arguments, the tool's name together with arguments such as
// "force": true, and the stack's conditions. It returns each matching rule once, strictest first.
func (g *Gate) Call(call Call, now time.Time) []Match {
	s := newScan()
	s.scanCall(call.Tool, call.Arguments)
	// A folder that is named like build output is not build output if git tracks files in it.
	if tracksFiles(call.Dir, s.buildOutputs) {
		s.report(recursiveDelete)
	}
	if call.Destructive && g.settings.AskDestructive {
		s.path = nil // This match is about the tool, not about one of its arguments.
		s.report(destructiveTool)
	}
	return g.applySettings(s, g.matchConditions(call), now)
}

// applySettings returns conditionMatches together with the rules that the scan found, each with the action that the
// guard block gives it. It leaves out the rules that pass, and sorts the strictest first.
func (g *Gate) applySettings(s *scan, conditionMatches []Match, now time.Time) []Match {
	matches := conditionMatches
	for _, found := range s.matches {
		r := rules[found.rule]
		action := g.settings.ActionFor(r.id, r.action, now)
		// A redacted command could not be run, so block it instead.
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
