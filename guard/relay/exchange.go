package relay

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"time"

	"mcpm/guard/behaviour/flow"
	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/guard/relay/accounts"
	"mcpm/guard/relay/findings"
	"mcpm/guard/relay/rule"
	"mcpm/guard/restore"
	"mcpm/guard/supervisor"
)

// codeRefused is the error code of the guard's refusals. It lies outside -32099 to -32000, which MCP and its
// libraries use.
const codeRefused = -31001

// stage is the state of an exchange.
type stage int

const (
	// An unsent request is being checked, or is waiting for a list or for the user.
	unsent stage = iota
	// A sent request has been forwarded, and waits for its reply.
	sent
	// An answered request has a reply that is being checked, or is waiting for the user.
	answered
	// A cancelled request was sent and then cancelled. A late reply is still forwarded.
	cancelled
	// A closed request has ended, and is no longer tracked.
	closed
)

// exchange tracks a request from when it is read until its sender gets a reply.
type exchange struct {
	findings.Subject
	from *peer
	// id is the request's id as JSON, and key is its comparable form.
	id  frame.Value
	key frame.ID
	// serial orders the exchanges by age.
	serial int
	stage  stage
	// sentAt is zero until a client's request is forwarded to the server.
	sentAt time.Time
	// stateless is true for a request in the revision that has no handshake. canElicit is true if such a request
	// declares that the client can show a form.
	stateless, canElicit bool
	// approvedCall is the digest of the call if the user approved it.
	approvedCall string
	// awaitingCorrection is true after a malformed reply, while the guard waits for a valid one.
	awaitingCorrection bool
	// refused is true if the guard refused the request or its reply.
	refused bool
	// call is set for a tool call until its ledger row is written.
	call *accounts.Call
	// flowCall is set if the flow rule has an interest in the reply.
	flowCall *flow.Call
	// restoreRequest describes the request for the redaction of its reply.
	restoreRequest restore.Request
	// onReply is set if the guard itself made the request, and receives the reply.
	onReply func(reply frame.Message)
	// page is the address of the MCP Apps page that the request reads, if any, and skillFile that of a skill's file.
	page, skillFile string
	// awaitsServer is true while the request waits for the server to start.
	awaitsServer bool
	// supervised is set for a request to the server once it has been sent.
	supervised *supervisor.Request
	// originalID is the id that the server chose for its request. It is set only if the client was given another id.
	originalID frame.Value
	// cancelQuestion is set while the user is being asked about this exchange.
	cancelQuestion func()
}

// inFlight reports whether the recipient has the request and may still answer it.
func (ex *exchange) inFlight() bool { return ex.stage == sent || ex.stage == cancelled }

// isOpen reports whether the recipient has the request and the sender still wants the answer.
func (ex *exchange) isOpen() bool { return ex.stage == sent }

// openExchange starts tracking a peer's request. It returns a finding if the id is in use or too many requests are
// open.
func (s *session) openExchange(from *peer, id frame.Value, method string) (*exchange, *findings.Finding) {
	key, _ := id.ID()
	if earlier := from.requests[key]; earlier != nil {
		if earlier.stage != cancelled {
			return nil, new(s.report.NewFinding(rule.RequestIDReused, ""))
		}
		s.closeExchange(earlier, frame.Message{})
	}
	if len(from.requests) >= from.maxRequests {
		for _, ex := range from.requests {
			if ex.stage == cancelled {
				s.closeExchange(ex, frame.Message{})
			}
		}
		if len(from.requests) >= from.maxRequests {
			return nil, new(s.report.NewFinding(rule.RequestOverflow,
				fmt.Sprintf("%d requests are unanswered", from.maxRequests)))
		}
	}
	return s.addExchange(from, bytes.Clone(id), key, method), nil
}

func (s *session) addExchange(from *peer, id frame.Value, key frame.ID, method string) *exchange {
	s.requestCount++
	ex := &exchange{
		Subject: findings.Subject{Request: method}, from: from, id: id, key: key, serial: s.requestCount, stage: unsent,
	}
	from.requests[key] = ex
	return ex
}

// sendOwnRequest sends a request from the guard itself. The id is random and only the recipient sees it, so the other
// peer cannot forge a reply or reuse the id.
func (s *session) sendOwnRequest(
	to *peer, method string, params frame.Value, onReply func(reply frame.Message),
) *exchange {
	id := frame.NewString(guardIDPrefix + rand.Text())
	key, _ := id.ID()
	ex := s.addExchange(to.other, id, key, method)
	ex.stage, ex.onReply = sent, onReply
	s.notifyOnRequest(to.other)
	to.out.Queue(frame.Request(id, method, params))
	return ex
}

// closeExchange ends an exchange; every exchange ends here. reply is the message that the sender receives, or zero if
// it receives none.
func (s *session) closeExchange(ex *exchange, reply frame.Message) {
	ex.stage = closed
	if ex.from.requests[ex.key] == ex {
		delete(ex.from.requests, ex.key)
	}
	if ex.cancelQuestion != nil {
		ex.cancelQuestion()
	}
	if ex.from == s.client && ex.Request == mcp.CallTool {
		s.onCallEnded(ex, reply)
	}
}

// answer ends an exchange with a reply that the guard has built.
func (s *session) answer(ex *exchange, raw frame.Value) {
	reply, isWaiting := reparse(raw), ex.stage != cancelled && ex.stage != closed
	s.closeExchange(ex, reply)
	if isWaiting && ex.onReply != nil {
		ex.onReply(reply)
	} else if isWaiting {
		ex.from.out.Queue(raw)
	}
}

// replyID returns the id by which the sender knows the request.
func (ex *exchange) replyID() frame.Value {
	if ex.originalID != nil {
		return ex.originalID
	}
	return ex.id
}

// fail ends an exchange with an error reply.
func (s *session) fail(ex *exchange, code int, text string) {
	ex.refused = code == codeRefused
	s.answer(ex, frame.ErrorReply(ex.replyID(), code, text))
}

// failUnlessCorrected is called after a malformed reply. It fails the request unless a valid reply arrives soon.
func (s *session) failUnlessCorrected(ex *exchange, found findings.Finding) {
	if ex == nil || ex.stage != sent || ex.awaitingCorrection {
		return
	}
	ex.awaitingCorrection = true
	s.after(s.timeouts.correction, func() {
		if ex.stage == sent {
			s.fail(ex, codeRefused, s.report.RefusalText("a reply from the "+ex.from.other.name, found))
		}
	})
}

// cancel records that a peer no longer waits for a request.
func (s *session) cancel(from *peer, id frame.Value) {
	key, ok := id.ID()
	ex := from.requests[key]
	switch {
	case !ok || ex == nil || ex.onReply != nil:
	case ex.inFlight():
		ex.stage = cancelled
		s.finishCallRecord(ex, frame.Message{})
	default:
		s.closeExchange(ex, frame.Message{})
	}
}

// markGone records that a peer will send nothing more, and fails every request that is waiting for it.
func (s *session) markGone(gone *peer, why string) {
	gone.goneReason = why
	s.failAll(slices.Collect(maps.Values(gone.other.requests)), why)
}

// failAll fails the exchanges that are still open, oldest first, with why as the error's text.
func (s *session) failAll(open []*exchange, why string) {
	slices.SortFunc(open, func(a, b *exchange) int { return cmp.Compare(a.serial, b.serial) })
	// Fail the guard's own requests last. Otherwise a call that waits for a list would be told only that the list is
	// missing, and not why.
	for _, madeByGuard := range [...]bool{false, true} {
		for _, ex := range open {
			if ex.stage != closed && (ex.onReply != nil) == madeByGuard {
				s.fail(ex, mcp.CodeInternalError, why)
			}
		}
	}
}

// reparse parses a message that the guard has built or edited, and that is therefore valid.
func reparse(raw []byte) frame.Message {
	m, _ := frame.ReadMessage(raw)
	return m
}
