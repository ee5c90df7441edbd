package relay

import (
	"bytes"
	"slices"

	"mcpm/guard/behaviour/flow"
	"mcpm/guard/frame"
	"mcpm/guard/inspect"
	"mcpm/guard/mcp"
	"mcpm/guard/relay/findings"
	"mcpm/guard/relay/limits"
	"mcpm/guard/relay/rule"
	"mcpm/guard/restore"
	"mcpm/spec/guarding"
)

// maxWaitingBytes limits the total size of the messages that are set aside. Each counts as at least minWaitingSize
// bytes.
const (
	maxWaitingBytes = frame.MaxSize + minWaitingSize
	minWaitingSize  = 4 << 10
)

// message is a JSON-RPC message on its way through the relay, with the findings about it so far.
type message struct {
	frame.Message
	// Subject describes the request, even if this message is the reply.
	findings.Subject
	from *peer
	// ex is the exchange (a request and its reply) that the message starts or answers. It is nil for a notification.
	ex       *exchange
	findings []findings.Finding
	// inspectedKey names the member of the result, such as "tools", whose definitions have been inspected already.
	inspectedKey string
	// approved is the digest of a question that the user has approved.
	approved string
	// restored holds a call's arguments with the redacted values put back. Only the server sees them.
	restored frame.Value
	// redaction tracks the values that are redacted from a server's message.
	redaction *restore.Redaction
}

func (msg *message) isReply() bool { return msg.Method == "" }

// described returns the message in the form that package findings takes.
func (msg *message) described() findings.Message {
	return findings.Message{Message: msg.Message, Subject: msg.Subject, FromServer: msg.from.side == inspect.Server}
}

func (msg *message) description() string { return msg.described().Description() }

// attachFlow attaches the flow rule's view of a request to its exchange, and adds the rule's findings.
func (msg *message) attachFlow(call *flow.Call, matched []findings.Finding) {
	msg.ex.flowCall, msg.findings = call, append(msg.findings, matched...)
}

// edit applies edits to the message, and parses it again.
func (msg *message) edit(edits []frame.Edit) {
	if len(edits) > 0 {
		msg.Message = reparse(frame.Splice(msg.Raw, edits))
	}
}

// check returns the bytes to forward now: the message itself, an edited or different message, or nil to forward
// nothing. Every method that takes a *message and returns a frame.Value follows this convention.
func (s *session) check(from *peer, m frame.Message) frame.Value {
	msg := &message{Message: m, Subject: findings.Subject{Request: m.Method}, from: from}
	var originalID frame.Value
	switch {
	case msg.isReply():
		return s.checkReply(msg)
	case from == s.server && !s.supervisor.Heard(m):
		return nil
	case from == s.server:
		originalID = s.ids.renameID(msg)
	case m.ID != nil:
		s.followRecord()
	}
	if m.ID == nil && s.Unguarded {
		return s.passUnguarded(msg)
	}
	if m.ID == nil {
		return s.checkNotification(msg)
	}
	var problem *findings.Finding
	msg.ex, problem = s.openExchange(from, msg.ID, msg.Method)
	if problem != nil && s.isTransparent() {
		return msg.Raw
	}
	if problem != nil {
		s.report.Log(msg.Subject, *problem)
		from.out.Queue(frame.ErrorReply(m.ID, mcp.CodeInvalidRequest, s.report.RefusalText(msg.description(), *problem)))
		return nil
	}
	msg.ex.originalID = originalID
	return s.checkRequest(msg)
}

// checkRequest checks a request from either side, whose exchange has just been opened.
func (s *session) checkRequest(msg *message) frame.Value {
	switch {
	case msg.from.other.goneReason != "" && (!s.Unguarded || msg.from == s.client):
		s.notifyOnRequest(msg.from)
		s.fail(msg.ex, mcp.CodeInternalError, msg.from.other.goneReason)
		return nil
	case s.Unguarded:
		return s.passUnguarded(msg)
	case limits.IsLookAlike(msg.Method):
		return s.refuse(msg, s.report.NewFinding(rule.FrameAmbiguous, limits.LookAlikeNote))
	case msg.from == s.client:
		return s.checkClientRequest(msg)
	}
	s.inputs.Count(&msg.findings, msg.Method)
	return s.decide(msg)
}

func (s *session) notifyOnRequest(from *peer) {
	if from == s.client && s.OnRequest != nil {
		s.OnRequest()
	}
}

// checkNotification checks a notification, and acts on those that cancel a request or announce a changed list.
func (s *session) checkNotification(msg *message) frame.Value {
	if limits.IsLookAlike(msg.Method) {
		return s.refuse(msg, s.report.NewFinding(rule.FrameAmbiguous, limits.LookAlikeNote))
	}
	switch msg.Method {
	case mcp.CallTool, mcp.GetPrompt, mcp.Elicit, mcp.Sample:
		return s.refuse(msg, s.report.NewFinding(rule.FrameAmbiguous, "it is a request without an id"))
	case mcp.Cancelled:
		s.cancel(msg.from, msg.Params.Get("requestId"))
	case mcp.ToolsChanged:
		clear(s.tools.Entries)
	case mcp.PromptsChanged:
		clear(s.prompts.Entries)
	case mcp.TaskChanged:
		if msg.from == s.server {
			s.filterResult(msg)
		}
	}
	return s.decide(msg)
}

// checkReply matches a reply to its request and checks it. It drops a reply that nobody waits for, and hands a reply to
// the guard's own request to that request's callback.
func (s *session) checkReply(msg *message) frame.Value {
	id, ok := msg.ID.ID()
	openRequests := msg.from.other.requests
	msg.ex = openRequests[id]
	if msg.from == s.client && s.ids.abandoned[id] {
		delete(s.ids.abandoned, id)
		return nil
	}
	if !ok || msg.ex == nil || !msg.ex.inFlight() {
		if s.Unguarded {
			s.closeAnswered(msg.from, []frame.PartialMessage{{ID: msg.ID}})
			return msg.Raw
		}
		s.report.Log(findings.Subject{}, s.report.NewFinding(rule.ReplyUnsolicited, ""))
		if otherID, convertible := id.OtherType(); ok && convertible {
			s.failUnlessCorrected(openRequests[otherID],
				s.report.NewFinding(rule.ReplyUnsolicited, "its id has the wrong JSON type"))
		}
		return nil
	}
	if msg.from == s.server && !s.takeServerReply(msg) {
		return nil
	}
	if msg.ex.onReply != nil {
		s.closeExchange(msg.ex, msg.Message)
		msg.ex.onReply(msg.Message)
		return nil
	}
	msg.Subject, msg.ex.stage = msg.ex.Subject, answered
	if msg.from == s.server && s.ExplainError != nil {
		msg.edit(s.ExplainError(msg.Message, msg.ex.sentAt))
	}
	if s.Unguarded {
		return s.pass(msg)
	}
	if msg.from == s.server {
		s.filterResult(msg)
		s.checkPages(msg)
		s.checkSkills(msg)
		msg.findings = append(msg.findings, s.accounts.CheckSize(msg.Request, msg.Message)...)
	}
	return s.decide(msg)
}

// takeServerReply updates the session's view of the server from a reply. It returns false if the reply must be dropped.
func (s *session) takeServerReply(msg *message) bool {
	if msg.ex.Request == mcp.Listen && !s.supervisor.Heard(msg.Message) {
		return false
	}
	if s.OnReply != nil {
		s.OnReply(msg.Result != nil)
	}
	if msg.ex.supervised != nil {
		msg.edit(s.supervisor.Replied(msg.ex.supervised, msg.Message))
	}
	return true
}

// decide inspects a message's content, and then acts on all its findings.
func (s *session) decide(msg *message) frame.Value {
	verdict := s.inspect(msg)
	msg.findings = append(msg.findings, findings.Of(verdict)...)
	s.blockRedactedWrites(msg)
	if s.needsJudge(msg) {
		return s.askJudge(msg, func(msg *message) frame.Value { return s.act(msg, verdict.Redacted) })
	}
	return s.act(msg, verdict.Redacted)
}

// act blocks, redacts, asks about or forwards a message. redacted is the inspector's redacted version, or nil.
func (s *session) act(msg *message, redacted []byte) frame.Value {
	enforced := s.report.LogAndFilter(msg.Subject, msg.findings)
	blocking := findings.WithAction(enforced, guarding.Block)
	if blocking != nil && !s.canBeApproved(msg, blocking) {
		return s.reject(msg, s.report.RefusalText(msg.description(), blocking...))
	}
	asking := findings.WithAction(enforced, guarding.Ask)
	var question Question
	if blocking != nil || asking != nil {
		// The question comes before the redaction, because a marker differs from one session to the next.
		question = s.report.Question(msg.described(), slices.Concat(blocking, asking))
	}
	// Use the redacted version unless the guard only observes, in which case just the fixed rules are enforced.
	if redacted != nil && slices.ContainsFunc(enforced, func(f findings.Finding) bool { return !f.Fixed }) {
		msg.Message = reparse(redacted)
	} else if redacted != nil {
		msg.redaction = nil
	}
	if msg.redaction != nil {
		msg.redaction.Commit(msg.Result)
	}
	if blocking != nil {
		return s.refuseResult(msg, question, blocking)
	}
	if asking != nil {
		return s.ask(msg, question, asking)
	}
	return s.pass(msg)
}

// inspect scans a message's content, leaving out the member that msg.inspectedKey names.
func (s *session) inspect(msg *message) inspect.Verdict {
	if msg.from == s.client {
		return s.inspector.Message(msg.Message, inspect.Client, "")
	}
	msg.redaction = s.beginRedaction(msg)
	if !msg.isReply() {
		return s.inspector.FromServer(msg.Message, "", msg.redaction)
	}
	if msg.inspectedKey == "" {
		return s.inspector.FromServer(msg.Message, msg.Request, msg.redaction)
	}
	// Scan the message with null in the place of the inspected member, and put the member back after any redaction.
	checked := msg.Result.Get(msg.inspectedKey)
	unchecked := reparse(frame.Splice(msg.Raw, []frame.Edit{{Old: checked, New: []byte("null")}}))
	verdict := s.inspector.FromServer(unchecked, msg.Request, msg.redaction)
	if verdict.Redacted != nil {
		placeholder := reparse(verdict.Redacted).Result.Get(msg.inspectedKey)
		if placeholder != nil {
			verdict.Redacted = frame.Splice(verdict.Redacted, []frame.Edit{{Old: placeholder, New: checked}})
		}
	}
	return verdict
}

// pass forwards a message that has been checked, unless the budget has run out in the meantime.
func (s *session) pass(msg *message) frame.Value {
	switch {
	case msg.isReply():
		if msg.ex.flowCall != nil && !msg.ex.refused {
			s.flows.Observe(msg.ex.flowCall, msg.Message)
		}
		s.closeExchange(msg.ex, msg.Message)
		if msg.ex.originalID != nil {
			msg.edit([]frame.Edit{{Old: msg.ID, New: msg.ex.originalID}})
		}
	case msg.from == s.server:
		if msg.ex != nil {
			msg.ex.stage = sent
		}
	case !s.supervisor.IsRunning():
		return s.passWithoutServer(msg)
	case msg.ex == nil:
		s.markSent(msg)
	default:
		if shortage := s.accounts.Charge(msg.ex.call); shortage != nil {
			return s.reject(msg, s.report.RefusalText(msg.description(), shortage...))
		}
		s.markSent(msg)
		s.notifyOnRequest(msg.from)
		if msg.restored != nil {
			msg.edit([]frame.Edit{{Old: msg.Params.Get("arguments"), New: msg.restored}})
		}
	}
	return msg.Raw
}

// refuse logs a finding and rejects the message, even in observe mode.
func (s *session) refuse(msg *message, found findings.Finding) frame.Value {
	s.report.Log(msg.Subject, found)
	return s.reject(msg, s.report.RefusalText(msg.description(), found))
}

// reject replaces a message with an error reply to whichever side is waiting.
func (s *session) reject(msg *message, text string) frame.Value {
	if msg.isReply() {
		msg.Message, msg.ex.refused = reparse(frame.ErrorReply(msg.ex.id, codeRefused, text)), true
		return s.pass(msg)
	}
	if msg.ex != nil {
		if msg.Method == mcp.CallTool && msg.Name != "" && msg.ex.call == nil {
			s.beginCallRecord(msg)
		}
		s.fail(msg.ex, codeRefused, text)
	}
	return nil
}

// setAside copies a message out of the reader's buffer so that it can wait. The caller must call release when the wait
// is over. release is nil if too much is waiting already, and the message is then not copied.
func (s *session) setAside(msg *message) (release func()) {
	release = s.reserve(len(msg.Raw))
	if release != nil {
		msg.Message = reparse(bytes.Clone(msg.Raw))
	}
	return release
}

// reserve counts a waiting message against maxWaitingBytes. It returns a function that undoes the count, or nil if too
// much is waiting already.
func (s *session) reserve(size int) (release func()) {
	size = max(size, minWaitingSize)
	if s.waitingBytes+size > maxWaitingBytes {
		return nil
	}
	s.waitingBytes += size
	return func() { s.waitingBytes -= size }
}

// refuseOverflow refuses a message that cannot be set aside, because too much is waiting already.
func (s *session) refuseOverflow(msg *message) frame.Value {
	return s.refuse(msg,
		s.report.NewFinding(rule.RequestOverflow, "too many messages are waiting for a list or for the user"))
}

// resume continues with a message that was set aside, unless its exchange has ended in the meantime.
func (s *session) resume(msg *message, next func(*message) frame.Value) {
	if msg.ex.stage != closed {
		msg.from.other.out.Queue(next(msg))
	}
}
