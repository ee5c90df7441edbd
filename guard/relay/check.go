package relay

import (
	"bytes"
	"slices"
	"strings"

	"mcpm/guard/frame"
	"mcpm/guard/inspect"
	"mcpm/guard/mcp"
	"mcpm/guard/restore"
	"mcpm/spec/guarding"
)

// routedMethods are the methods that the relay treats specially.
var routedMethods = [...]string{
	mcp.Initialize, mcp.Discover, mcp.ListTools, mcp.ListPrompts, mcp.CallTool, mcp.GetPrompt, mcp.ReadResource,
	mcp.Elicit, mcp.Sample, mcp.Cancelled, mcp.ToolsChanged, mcp.PromptsChanged, mcp.TaskChanged,
}

// isMisspeltMethod reports whether a lenient peer could read method as one of the routedMethods although the relay
// does not, for example because of its case.
func isMisspeltMethod(method string) bool {
	trimmed := strings.TrimSpace(method)
	return len(method) > maxName || strings.ContainsRune(method, 0) ||
		slices.ContainsFunc(routedMethods[:], func(known string) bool {
			return known != method && strings.EqualFold(known, trimmed)
		})
}

// maxHeldBytes limits the total size of the messages that are set aside. Each counts as at least minHeld bytes.
const (
	maxHeldBytes = frame.MaxSize + minHeld
	minHeld      = 4 << 10
)

// transit is a message on its way through the relay, with what has been found out about it.
type transit struct {
	frame.Message
	// subject describes the request, even if this message is the reply.
	subject
	from *peer
	// ex is the exchange that the message starts or answers. It is nil for a notification.
	ex       *exchange
	findings []finding
	// screenedKey names a member of the result that has been inspected already.
	screenedKey string
	// approved is the digest of a question that the user has approved.
	approved string
	// restored holds a call's arguments with the redacted values put back. Only the server sees them.
	restored frame.Value
	// redaction tracks the values that are redacted from a server's message.
	redaction *restore.Hiding
}

func (p *transit) isReply() bool { return p.Method == "" }

func (p *transit) edit(edits []frame.Edit) {
	if len(edits) > 0 {
		p.Message = reparse(frame.Splice(p.Raw, edits))
	}
}

// check returns the bytes to forward now in place of a message: the message itself, an edited or different message,
// or nil. Every method that takes a *transit and returns a frame.Value follows this convention.
func (s *session) check(from *peer, m frame.Message) frame.Value {
	p := &transit{Message: m, subject: subject{method: m.Method}, from: from}
	switch {
	case p.isReply():
		return s.checkReply(p)
	case m.ID == nil:
		return s.checkNotification(p)
	}
	return s.checkRequest(p)
}

func (s *session) checkRequest(p *transit) frame.Value {
	var problem *finding
	p.ex, problem = s.openExchange(p.from, p.ID, p.Method)
	if problem != nil {
		s.logEvent(p.subject, *problem, false)
		p.from.out.Queue(frame.ErrorReply(p.ID, mcp.CodeInvalidRequest, s.refusal(p.description(), *problem)))
		return nil
	}
	switch {
	case p.from.other.goneReason != "":
		s.reportRequest(p)
		s.fail(p.ex, mcp.CodeInternalError, p.from.other.goneReason)
		return nil
	case isMisspeltMethod(p.Method):
		return s.refuse(p, s.finding(frameAmbiguous, "its method is misspelt"))
	case p.from == s.client:
		return s.checkClientRequest(p)
	}
	s.countInput(p, p.Method)
	return s.decide(p)
}

func (s *session) reportRequest(p *transit) {
	if p.from == s.client && s.OnRequest != nil {
		s.OnRequest()
	}
}

func (s *session) checkNotification(p *transit) frame.Value {
	if isMisspeltMethod(p.Method) {
		return s.refuse(p, s.finding(frameAmbiguous, "its method is misspelt"))
	}
	switch p.Method {
	case mcp.CallTool, mcp.GetPrompt, mcp.Elicit, mcp.Sample:
		return s.refuse(p, s.finding(frameAmbiguous, "it is a request without an id"))
	case mcp.Cancelled:
		s.cancel(p.from, p.Params.Get("requestId"))
	case mcp.ToolsChanged:
		clear(s.tools.entries)
	case mcp.PromptsChanged:
		clear(s.prompts.entries)
	case mcp.TaskChanged:
		if p.from == s.server {
			s.screenResult(p)
		}
	}
	return s.decide(p)
}

func (s *session) checkReply(p *transit) frame.Value {
	id, ok := p.ID.ID()
	asked := p.from.other.requests
	p.ex = asked[id]
	if !ok || p.ex == nil || !p.ex.inFlight() {
		s.logEvent(subject{}, s.finding(replyUnsolicited, ""), false)
		if twin, isTwin := id.Twin(); ok && isTwin {
			s.failUnlessCorrected(asked[twin], s.finding(replyUnsolicited, "its id has another type than the request's"))
		}
		return nil
	}
	if p.from == s.server && s.OnReply != nil {
		s.OnReply(p.Result != nil)
	}
	if p.ex.onReply != nil {
		s.closeExchange(p.ex, p.Message)
		p.ex.onReply(p.Message)
		return nil
	}
	p.subject, p.ex.stage = p.ex.subject, answered
	if p.from == s.server {
		s.screenResult(p)
		s.checkResultSize(p)
	}
	return s.decide(p)
}

// decide inspects a message's content, and then acts on all its findings.
func (s *session) decide(p *transit) frame.Value {
	verdict := s.inspect(p)
	p.findings = append(p.findings, findingsOf(verdict)...)
	s.blockRedactedWrites(p)
	if s.needsJudge(p) {
		return s.referToJudge(p, func(p *transit) frame.Value { return s.act(p, verdict.Redacted) })
	}
	return s.act(p, verdict.Redacted)
}

// act blocks, redacts, asks about or forwards a message. redacted is the inspector's redacted version, or nil.
func (s *session) act(p *transit, redacted []byte) frame.Value {
	enforced := s.logAndFilter(p.subject, p.findings)
	if blocking := withAction(enforced, guarding.Block); blocking != nil {
		return s.reject(p, s.refusal(p.description(), blocking...))
	}
	if redacted != nil && slices.ContainsFunc(enforced, func(f finding) bool { return !f.fixed }) {
		p.Message = reparse(redacted)
	} else if redacted != nil {
		p.redaction = nil
	}
	if p.redaction != nil {
		p.redaction.Shown(p.Result)
	}
	if asking := withAction(enforced, guarding.Ask); asking != nil {
		return s.ask(p, asking)
	}
	return s.pass(p)
}

func (s *session) inspect(p *transit) inspect.Verdict {
	if p.from == s.client {
		return s.inspector.Message(p.Message, inspect.Client, "")
	}
	p.redaction = s.beginRedaction(p)
	if !p.isReply() {
		return s.inspector.FromServer(p.Message, "", p.redaction)
	}
	if p.screenedKey == "" {
		return s.inspector.FromServer(p.Message, p.method, p.redaction)
	}
	checked := p.Result.Get(p.screenedKey)
	rest := reparse(frame.Splice(p.Raw, []frame.Edit{{Old: checked, New: []byte("null")}}))
	verdict := s.inspector.FromServer(rest, p.method, p.redaction)
	if verdict.Redacted != nil {
		gap := reparse(verdict.Redacted).Result.Get(p.screenedKey)
		if gap != nil {
			verdict.Redacted = frame.Splice(verdict.Redacted, []frame.Edit{{Old: gap, New: checked}})
		}
	}
	return verdict
}

func (s *session) pass(p *transit) frame.Value {
	switch {
	case p.isReply():
		s.closeExchange(p.ex, p.Message)
	case p.ex != nil:
		if shortfall := s.chargeBudget(p.ex); shortfall != nil {
			return s.reject(p, s.refusal(p.description(), shortfall...))
		}
		p.ex.stage = sent
		s.reportRequest(p)
		if p.restored != nil {
			p.edit([]frame.Edit{{Old: p.Params.Get("arguments"), New: p.restored}})
		}
	}
	return p.Raw
}

// refuse logs a finding and rejects the message, even in observe mode.
func (s *session) refuse(p *transit, found finding) frame.Value {
	s.logEvent(p.subject, found, false)
	return s.reject(p, s.refusal(p.description(), found))
}

// reject replaces a message with an error reply to whichever side is waiting.
func (s *session) reject(p *transit, message string) frame.Value {
	if p.isReply() {
		p.Message, p.ex.refused = reparse(frame.ErrorReply(p.ex.id, codeRefused, message)), true
		return s.pass(p)
	}
	if p.ex != nil {
		if p.Method == mcp.CallTool && p.name != "" && p.ex.call == nil {
			s.beginCallRecord(p)
		}
		s.fail(p.ex, codeRefused, message)
	}
	return nil
}

// setAside copies a message out of the reader's buffer so that it can wait. It returns a function that frees the
// space, or nil if too much is waiting already.
func (s *session) setAside(p *transit) (release func()) {
	size := max(len(p.Raw), minHeld)
	if s.heldBytes+size > maxHeldBytes {
		return nil
	}
	s.heldBytes += size
	p.Message = reparse(bytes.Clone(p.Raw))
	return func() { s.heldBytes -= size }
}

func (s *session) refuseOverflow(p *transit) frame.Value {
	return s.refuse(p, s.finding(requestOverflow, "too much is waiting for a list or for the user"))
}

// resume continues with a message that was set aside, unless its exchange has ended in the meantime.
func (s *session) resume(p *transit, next func(*transit) frame.Value) {
	if p.ex.stage != closed {
		p.from.other.out.Queue(next(p))
	}
}
