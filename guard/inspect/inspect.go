// Package inspect judges what passes between a client and a server: text that
// gives a model hostile orders, credentials, and requests for secrets.
//
// Every string and key is folded (package fold) and searched once for cues
// (package terms). Only the text around a cue is read closely (packages phrases
// and leaks). It proves nothing about text that it passes.
package inspect

import (
	"sync"
	"time"

	"mcpm/guard/frame"
	"mcpm/guard/inspect/leaks"
	"mcpm/guard/inspect/phrases"
	"mcpm/guard/inspect/terms"
	"mcpm/guard/mcp"
	"mcpm/spec/guarding"
)

// Options adjusts an [Inspector].
type Options struct {
	// Secrets are the values that the server was given.
	Secrets []string
	// Action says what to do about a rule now. Nil keeps the usual actions.
	Action func(rule string, usual guarding.Action) guarding.Action
}

// Side is who sent a message.
type Side int

// The sides.
const (
	// Unknown judges a message by its shape.
	Unknown Side = iota
	Client
	Server
)

// Finding is one match of a rule.
type Finding struct {
	Rule   string
	Action guarding.Action
	// Path is like result.content[0].text, with its keys cut short and cleaned.
	Path string
	// Excerpt is short, printable and free of credentials. It may be hostile: show it to people only.
	Excerpt string
}

// Verdict is what the rules make of a message.
type Verdict struct {
	// Action is the strictest of the findings, or pass.
	Action guarding.Action
	// Findings has the first few of each rule.
	Findings []Finding
	// Redacted is the input with the findings to redact replaced, or nil if there are none.
	Redacted []byte
}

// An Inspector applies the rules. It is safe for concurrent use.
type Inspector struct {
	action  func(string, guarding.Action) guarding.Action
	secrets []leaks.Secret
	cues    func() *terms.Set[cue]
	warming sync.Once
}

// New returns an Inspector, which builds its tables when it first needs them.
func New(options Options) *Inspector {
	in := &Inspector{action: options.Action, secrets: leaks.Secrets(options.Secrets), cues: usualCues}
	if len(in.secrets) > 0 {
		in.cues = sync.OnceValue(func() *terms.Set[cue] { return newCues(in.secrets) })
	}
	return in
}

// A Keeper remembers what is redacted in a session.
type Keeper interface {
	// Marker returns the text that takes the place of a value. JSON must not need to escape it.
	Marker(rule string, value []byte) string
	// Find calls found wherever a text repeats a credential that was redacted before.
	Find(text []byte, found func(start, end int))
}

// FromServer is [Inspector.Message] for a server's message in a session.
func (in *Inspector) FromServer(m frame.Message, answers string, keeper Keeper) Verdict {
	return in.judge(m.Raw, m.Index, keeper, func(path frame.Path) carrier {
		return serverCarrier(m.Method, answers, path)
	})
}

// Message judges a message. For a response, answers is the method of its request, or "" if that is unknown.
func (in *Inspector) Message(m frame.Message, from Side, answers string) Verdict {
	if from == Client || from == Unknown && sentByClients(m.Method) {
		if m.Method != mcp.CallTool {
			in.warming.Do(func() { time.AfterFunc(headStart, in.warm) })
			return Verdict{Action: guarding.Pass}
		}
		return in.judge(m.Raw, m.Index, nil, argumentCarrier)
	}
	return in.FromServer(m, answers, nil)
}

// headStart leaves the processors to the launch of the server, which a client's first message overtakes.
const headStart = 3 * time.Millisecond

// warm builds the tables while a server starts, so that its first reply need not wait for them.
func (in *Inspector) warm() {
	in.cues()
	codecs()
	phrases.Prepare()
}

// Definition judges one tool, one prompt or a server's instructions.
func (in *Inspector) Definition(v frame.Value) Verdict {
	return in.judge(v, nil, nil, func(frame.Path) carrier { return definition })
}

// Injection says why a text that describes a server looks like orders to a
// model, completing the sentence "It ...", or returns "".
func Injection(text string) string {
	s := New(Options{}).scanner()
	defer s.release()
	s.carrier = definition
	s.read([]byte(text))
	for id, r := range rules {
		for _, n := range s.notes {
			if n.rule == ruleID(id) && r.action == guarding.Block {
				return r.summary
			}
		}
	}
	return ""
}
