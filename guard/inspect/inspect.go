// Package inspect scans the messages between a client and a server for prompt injection, credentials and requests
// for secrets.
//
// Every string and key is normalised (package fold) and searched once for cues, which are short terms that may
// be part of an attack or a credential (package terms). Only the text around a cue is examined closely (packages
// phrases and leaks). The rules are heuristics, so text that passes is not proved safe.
package inspect

import (
	"sync"

	"mcpm/guard/frame"
	"mcpm/guard/inspect/leaks"
	"mcpm/guard/inspect/phrases"
	"mcpm/guard/inspect/terms"
	"mcpm/guard/mcp"
	"mcpm/spec/guarding"
)

// Options configures an [Inspector].
type Options struct {
	// Secrets are the secret values that the server was given.
	Secrets []string
	// Action returns the current action for a rule. If it is nil, each rule has its default action.
	Action func(rule string, defaultAction guarding.Action) guarding.Action
}

// Side is the sender of a message.
type Side int

// The possible senders.
const (
	// Unknown makes the inspector guess the sender from the message's method.
	Unknown Side = iota
	Client
	Server
)

// Finding is one match of a rule.
type Finding struct {
	Rule   string
	Action guarding.Action
	// Path locates the match, as in result.content[0].text. A key that is not a simple name is shown as "(key)".
	Path string
	// Excerpt is short, printable and free of credentials. It may be hostile, so never show it to a model.
	Excerpt string
}

// Verdict is the result of inspecting a message.
type Verdict struct {
	// Action is the strictest action of the findings, or pass if there are none.
	Action guarding.Action
	// Findings holds the first few matches of each rule.
	Findings []Finding
	// Redacted is the input with a marker in place of each redacted value, or nil if nothing was redacted.
	Redacted []byte
}

// Inspector applies the rules. It is safe for concurrent use.
type Inspector struct {
	action  func(string, guarding.Action) guarding.Action
	secrets []leaks.Secret
	cues    func() *terms.Set[cue]
}

// New returns an Inspector. Its search tables are built on first use.
func New(options Options) *Inspector {
	in := &Inspector{action: options.Action, secrets: leaks.Secrets(options.Secrets), cues: defaultCues}
	if len(in.secrets) > 0 {
		in.cues = sync.OnceValue(func() *terms.Set[cue] { return newCues(in.secrets) })
	}
	return in
}

// RedactionMemory remembers the values that were redacted in a session.
type RedactionMemory interface {
	// Marker returns the text that replaces a value. The text must need no escaping in JSON.
	Marker(rule string, value []byte) string
	// Find calls found for each occurrence in text of a credential that was redacted earlier.
	Find(text []byte, found func(start, end int))
}

// FromServer is like [Inspector.Message] for a server's message, and also uses the session's memory of redactions.
func (in *Inspector) FromServer(m frame.Message, requestMethod string, memory RedactionMemory) Verdict {
	return in.inspectValue(m.Raw, m.Index, memory, func(path frame.Path) messagePart {
		return serverPartAt(m.Method, requestMethod, path)
	})
}

// Message inspects a message. For a response, requestMethod is the method of its request, or "" if that is unknown.
func (in *Inspector) Message(m frame.Message, from Side, requestMethod string) Verdict {
	if from == Client || from == Unknown && sentByClients(m.Method) {
		if m.Method != mcp.CallTool {
			return Verdict{Action: guarding.Pass}
		}
		return in.inspectValue(m.Raw, m.Index, nil, clientPartAt)
	}
	return in.FromServer(m, requestMethod, nil)
}

// WarmUp builds the search tables. Call it while a server starts, so that its first reply does not wait for them.
func (in *Inspector) WarmUp() {
	in.cues()
	codecs()
	phrases.Prepare()
}

// Definition inspects one tool, one prompt or a server's instructions.
func (in *Inspector) Definition(v frame.Value) Verdict {
	return in.inspectValue(v, nil, nil, func(frame.Path) messagePart { return inDefinition })
}

// Injection says why a server's description looks like a prompt injection, as a phrase that completes "It ...". It
// returns "" if the description looks harmless.
func Injection(text string) string {
	s := New(Options{}).newScanner()
	defer s.release()
	s.part = inDefinition
	s.scanString([]byte(text))
	for id, r := range rules {
		for _, m := range s.matches {
			if m.rule == ruleID(id) && r.action == guarding.Block {
				return r.summary
			}
		}
	}
	return ""
}
