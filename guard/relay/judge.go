package relay

import (
	"bytes"
	"slices"
	"strings"

	"mcpm/guard/frame"
	"mcpm/guard/inspect"
	"mcpm/guard/restore"
	"mcpm/spec/guarding"
)

// The methods that the relay tells apart.
const (
	initialize     = "initialize"
	discover       = "server/discover"
	listTools      = "tools/list"
	listPrompts    = "prompts/list"
	callTool       = "tools/call"
	getPrompt      = "prompts/get"
	readResource   = "resources/read"
	elicit         = "elicitation/create"
	sample         = "sampling/createMessage"
	listen         = "subscriptions/listen"
	cancellation   = "notifications/cancelled"
	toolsChanged   = "notifications/tools/list_changed"
	promptsChanged = "notifications/prompts/list_changed"
	taskChanged    = "notifications/tasks"
)

var routed = [...]string{
	initialize, discover, listTools, listPrompts, callTool, getPrompt, readResource,
	elicit, sample, cancellation, toolsChanged, promptsChanged, taskChanged,
}

// misspelt reports whether a lenient peer could take a method for one that the relay would have judged otherwise.
func misspelt(method string) bool {
	trimmed := strings.TrimSpace(method)
	return len(method) > maxName || strings.ContainsRune(method, 0) ||
		slices.ContainsFunc(routed[:], func(known string) bool {
			return known != method && strings.EqualFold(known, trimmed)
		})
}

// maxHeldBytes bounds the messages that are set aside, each counted as at least minHeld.
const (
	maxHeldBytes = frame.MaxSize + minHeld
	minHeld      = 4 << 10
)

// passage is a message on its way through the relay.
type passage struct {
	frame.Message
	// subject is that of the request, also where this is its reply and has no Method.
	subject
	from *peer
	// ex is the request that it is or answers; nil for a notification.
	ex       *exchange
	findings []finding
	// judgedKey names a member of the result that needs no more inspection.
	judgedKey string
	// approved is the digest of a question that the user has answered with yes.
	approved string
	// restored is a call's arguments with redacted values back in them. Only the server sees it.
	restored frame.Value
	// hiding is the redaction of a server's message.
	hiding *restore.Hiding
}

func (p *passage) isReply() bool { return p.Method == "" }

func (p *passage) edit(edits []frame.Edit) {
	if len(edits) > 0 {
		p.Message = reread(frame.Splice(p.Raw, edits))
	}
}

// judge returns what is forwarded now in a message's place: itself, something else, or nil.
// So do all the functions that take a passage and return a value.
func (s *session) judge(from *peer, m frame.Message) frame.Value {
	p := &passage{Message: m, subject: subject{method: m.Method}, from: from}
	switch {
	case p.isReply():
		return s.judgeReply(p)
	case m.ID == nil:
		return s.judgeNotification(p)
	}
	return s.judgeRequest(p)
}

func (s *session) judgeRequest(p *passage) frame.Value {
	var obstacle *finding
	p.ex, obstacle = s.open(p.from, p.ID, p.Method)
	if obstacle != nil {
		s.record(p.subject, *obstacle, false)
		p.from.out.post(frame.ErrorReply(p.ID, codeInvalid, s.refusal(p.description(), *obstacle)))
		return nil
	}
	switch {
	case p.from.other.gone != "":
		s.noteAsked(p)
		s.fail(p.ex, codeInternal, p.from.other.gone)
		return nil
	case misspelt(p.Method):
		return s.refuse(p, s.finding(frameAmbiguous, "its method is misspelt"))
	case p.from == s.client:
		return s.judgeClientRequest(p)
	}
	s.countInput(p, p.Method)
	return s.decide(p)
}

func (s *session) noteAsked(p *passage) {
	if p.from == s.client && s.Asked != nil {
		s.Asked()
	}
}

func (s *session) judgeNotification(p *passage) frame.Value {
	if misspelt(p.Method) {
		return s.refuse(p, s.finding(frameAmbiguous, "its method is misspelt"))
	}
	switch p.Method {
	case callTool, getPrompt, elicit, sample:
		return s.refuse(p, s.finding(frameAmbiguous, "it is a request without an id"))
	case cancellation:
		s.cancel(p.from, p.Params.Get("requestId"))
	case toolsChanged:
		clear(s.tools.entries)
	case promptsChanged:
		clear(s.prompts.entries)
	case taskChanged:
		if p.from == s.server {
			s.screenResult(p)
		}
	}
	return s.decide(p)
}

func (s *session) judgeReply(p *passage) frame.Value {
	id, ok := p.ID.ID()
	asked := p.from.other.asked
	p.ex = asked[id]
	if !ok || p.ex == nil || !p.ex.inFlight() {
		s.record(subject{}, s.finding(replyUnsolicited, ""), false)
		if twin, isTwin := id.Twin(); ok && isTwin {
			s.doubt(asked[twin], s.finding(replyUnsolicited, "its id has another type than the request's"))
		}
		return nil
	}
	if p.from == s.server && s.Answered != nil {
		s.Answered(p.Result != nil)
	}
	if p.ex.own != nil {
		s.close(p.ex, p.Message)
		p.ex.own(p.Message)
		return nil
	}
	p.subject, p.ex.stage = p.ex.subject, answered
	if p.from == s.server {
		s.screenResult(p)
		s.weighSize(p)
	}
	return s.decide(p)
}

// decide inspects a message, and acts on all that has been found in it.
func (s *session) decide(p *passage) frame.Value {
	verdict := s.inspect(p)
	p.findings = append(p.findings, findingsOf(verdict)...)
	s.keepMarkersOut(p)
	if s.borderline(p) {
		return s.refer(p, func(p *passage) frame.Value { return s.act(p, verdict.Redacted) })
	}
	return s.act(p, verdict.Redacted)
}

// act takes the message as the inspector has redacted it, or nil.
func (s *session) act(p *passage, redacted []byte) frame.Value {
	acting := s.weigh(p.subject, p.findings)
	if blocking := withAction(acting, guarding.Block); blocking != nil {
		return s.reject(p, s.refusal(p.description(), blocking...))
	}
	if redacted != nil && slices.ContainsFunc(acting, func(f finding) bool { return !f.fixed }) {
		p.Message = reread(redacted)
	} else if redacted != nil {
		p.hiding = nil
	}
	if p.hiding != nil {
		p.hiding.Shown(p.Result)
	}
	if asking := withAction(acting, guarding.Ask); asking != nil {
		return s.ask(p, asking)
	}
	return s.pass(p)
}

func (s *session) inspect(p *passage) inspect.Verdict {
	if p.from == s.client {
		return s.inspector.Message(p.Message, inspect.Client, "")
	}
	p.hiding = s.hide(p)
	if !p.isReply() {
		return s.inspector.FromServer(p.Message, "", p.hiding)
	}
	if p.judgedKey == "" {
		return s.inspector.FromServer(p.Message, p.method, p.hiding)
	}
	judged := p.Result.Get(p.judgedKey)
	rest := reread(frame.Splice(p.Raw, []frame.Edit{{Old: judged, New: []byte("null")}}))
	verdict := s.inspector.FromServer(rest, p.method, p.hiding)
	if verdict.Redacted != nil {
		gap := reread(verdict.Redacted).Result.Get(p.judgedKey)
		if gap != nil {
			verdict.Redacted = frame.Splice(verdict.Redacted, []frame.Edit{{Old: gap, New: judged}})
		}
	}
	return verdict
}

func (s *session) pass(p *passage) frame.Value {
	switch {
	case p.isReply():
		s.close(p.ex, p.Message)
	case p.ex != nil:
		if short := s.charge(p.ex); short != nil {
			return s.reject(p, s.refusal(p.description(), short...))
		}
		p.ex.stage = sent
		s.noteAsked(p)
		if p.restored != nil {
			p.edit([]frame.Edit{{Old: p.Params.Get("arguments"), New: p.restored}})
		}
	}
	return p.Raw
}

// refuse is for a finding that holds whatever the mode.
func (s *session) refuse(p *passage, found finding) frame.Value {
	s.record(p.subject, found, false)
	return s.reject(p, s.refusal(p.description(), found))
}

// reject gives an error to whichever side waits.
func (s *session) reject(p *passage, message string) frame.Value {
	if p.isReply() {
		p.Message, p.ex.refused = reread(frame.ErrorReply(p.ex.id, codeRefused, message)), true
		return s.pass(p)
	}
	if p.ex != nil {
		if p.Method == callTool && p.name != "" && p.ex.account == nil {
			s.openAccount(p)
		}
		s.fail(p.ex, codeRefused, message)
	}
	return nil
}

// setAside copies a message out of the reader's memory. If there is no room it returns nil, and otherwise what
// gives the room back.
func (s *session) setAside(p *passage) (release func()) {
	size := max(len(p.Raw), minHeld)
	if s.heldBytes+size > maxHeldBytes {
		return nil
	}
	s.heldBytes += size
	p.Message = reread(bytes.Clone(p.Raw))
	return func() { s.heldBytes -= size }
}

func (s *session) refuseForRoom(p *passage) frame.Value {
	return s.refuse(p, s.finding(requestOverflow, "too much is waiting for a list or for the user"))
}

// takeUp goes on with a message that was set aside, unless nobody waits for it any more.
func (s *session) takeUp(p *passage, next func(*passage) frame.Value) {
	if p.ex.stage != closed {
		p.from.other.out.post(next(p))
	}
}
