package relay

import (
	"crypto/rand"
	"fmt"
	"strings"

	"mcpm/guard/events"
	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/guard/relay/findings"
	"mcpm/guard/relay/rule"
	"mcpm/spec/guarding"
)

const (
	// guardIDPrefix starts every request id and request state that the guard creates.
	guardIDPrefix = "mcpm-guard-"
	// consentKey is the key of the guard's entry in inputRequests and inputResponses.
	consentKey    = "mcpm-guard"
	inputRequired = "input_required"
)

// ask seeks the user's consent to a message. It asks through the client if the client supports elicitation. Otherwise
// it refuses the message until the user approves it at a terminal. matched holds the findings that ask for consent.
// Like the other methods here, it returns the message to forward now, or nil.
func (s *session) ask(msg *message, question Question, matched []findings.Finding) frame.Value {
	switch {
	case msg.approved == question.Digest:
		return s.passWithConsent(msg, matched)
	case msg.ex == nil || s.client.goneReason != "":
		// A notification cannot wait for an answer, and a client that has gone cannot give one.
	case msg.ex.canElicit &&
		(msg.Request == mcp.CallTool || msg.Request == mcp.GetPrompt || msg.Request == mcp.ReadResource):
		return s.askInResult(msg, question, matched)
	case s.clientCanElicit && !msg.ex.stateless && msg.Request != mcp.Initialize:
		return s.askInRequest(msg, question, matched)
	}
	return s.askOperator(msg, question, matched)
}

// passWithConsent logs the user's approval, and forwards the message.
func (s *session) passWithConsent(msg *message, matched []findings.Finding) frame.Value {
	approval := findings.Finding{Rule: matched[0].Rule, Action: guarding.Pass, Note: events.ApprovedNote}
	s.report.Log(msg.Subject, approval)
	s.flows.Approve(matched)
	if msg.Method == mcp.CallTool {
		msg.ex.approvedCall = callDigest(msg)
	}
	return s.pass(msg)
}

// decline refuses a message that the user was asked about and did not approve.
func (s *session) decline(msg *message, matched []findings.Finding, why string) frame.Value {
	s.report.Log(msg.Subject, findings.Finding{Rule: matched[0].Rule, Action: guarding.Block, Note: why})
	return s.reject(msg, fmt.Sprintf("mcpm guard refused %s (%s): %s.\nDo not try again unless the user says so.",
		msg.description(), strings.Join(findings.Rules(matched), ", "), why))
}

// These are the reasons that decline gives.
const (
	reasonDeclined   = "the user did not approve it"
	reasonUnanswered = "the user did not answer in time"
)

// askOperator passes a message that the user has approved at a terminal, and otherwise says how to approve it.
func (s *session) askOperator(msg *message, question Question, matched []findings.Finding) frame.Value {
	approved, code := s.Operator.TakeApproval(question)
	if approved {
		return s.passWithConsent(msg, matched)
	}
	cause := ""
	if first := matched[0]; first.Remedy != "" {
		cause = strings.TrimSuffix(first.Note, ".") + ", so "
	}
	return s.reject(msg, fmt.Sprintf("mcpm guard held %s (%s): %sit needs the user's approval.\n"+
		`Ask the user to run "mcpm guard accept %s" in a terminal, then try again.`, msg.description(),
		strings.Join(question.Rules, ", "), cause, code))
}

// askInRequest sends the client an elicitation request, as the revisions with a handshake allow, and holds the
// message until the answer comes.
func (s *session) askInRequest(msg *message, question Question, matched []findings.Finding) frame.Value {
	release := s.setAside(msg)
	if release == nil {
		return s.refuseOverflow(msg)
	}
	form := s.report.ConsentForm(msg.described(), matched)
	request := s.sendOwnRequest(s.client, mcp.Elicit, form, func(reply frame.Message) {
		s.resume(msg, func(msg *message) frame.Value {
			msg.ex.cancelQuestion()
			switch {
			case reply.Result == nil:
				return s.askOperator(msg, question, matched)
			case reply.Result.Get("action").Is("accept"):
				return s.passWithConsent(msg, matched)
			}
			return s.decline(msg, matched, reasonDeclined)
		})
	})
	timeout := s.after(s.timeouts.consent, func() {
		if request.stage != closed {
			s.resume(msg, func(msg *message) frame.Value { return s.decline(msg, matched, reasonUnanswered) })
		}
	})
	msg.ex.cancelQuestion = func() {
		msg.ex.cancelQuestion = nil
		release()
		timeout.Stop()
		if request.stage != closed {
			s.closeExchange(request, frame.Message{})
			s.client.out.Queue(frame.Request(nil, mcp.Cancelled, frame.NewObject(frame.Field("requestId", request.id))))
		}
	}
	return nil
}

// pendingConsent is a question asked in the stateless revision of MCP. The client answers by repeating its request with
// the requestState that the guard gave it.
type pendingConsent struct {
	// withheld is the request or reply that the question is about.
	withheld *message
	// digest identifies the question, and findings are the reasons for it.
	digest   string
	findings []findings.Finding
	// discard forgets the question, and frees the room that its message takes.
	discard func()
}

// askInResult replies with an input_required result, which is how the stateless revision asks the user a question.
func (s *session) askInResult(msg *message, question Question, matched []findings.Finding) frame.Value {
	release := s.setAside(msg)
	if release == nil {
		return s.refuseOverflow(msg)
	}
	state := guardIDPrefix + rand.Text()
	pending := &pendingConsent{withheld: msg, digest: question.Digest, findings: matched}
	expiry := s.after(s.timeouts.consent, func() {
		if s.pendingConsents[state] == pending {
			pending.discard()
		}
	})
	pending.discard = func() {
		delete(s.pendingConsents, state)
		expiry.Stop()
		release()
	}
	s.pendingConsents[state] = pending
	// A withheld request gets its ledger row when the client repeats it. A withheld reply gets its row now, because
	// the call has run.
	if msg.isReply() {
		s.finishCallRecord(msg.ex, msg.Message)
	}
	msg.ex.call = nil
	form := s.report.ConsentForm(msg.described(), matched).With(frame.Field("mode", frame.NewString("form")))
	request := frame.NewObject(frame.Field("method", frame.NewString(mcp.Elicit)), frame.Field("params", form))
	s.answer(msg.ex, frame.ResultReply(msg.ex.id, frame.NewObject(
		frame.Field("resultType", frame.NewString(inputRequired)),
		frame.Field("inputRequests", frame.NewObject(frame.Field(consentKey, request))),
		frame.Field("requestState", frame.NewString(state)),
	)))
	return nil
}

// resumeWithAnswer handles a repeated request that carries the user's answer. Each requestState can be used once, and
// only for the method and name that it was issued for.
func (s *session) resumeWithAnswer(msg *message, state string) frame.Value {
	pending := s.pendingConsents[state]
	if pending == nil || pending.withheld.Subject != msg.Subject {
		return s.refuse(msg, findings.Finding{
			Rule: rule.ToolAsk.ID, Action: guarding.Block,
			Note: "its approval has been used, has expired or is for something else",
		})
	}
	pending.discard()
	if !msg.Params.Get("inputResponses").Get(consentKey).Get("action").Is("accept") {
		return s.decline(msg, pending.findings, reasonDeclined)
	}
	if pending.withheld.isReply() {
		// The server has already carried out the request, so deliver the withheld reply instead of sending the request
		// again.
		reply := pending.withheld
		msg.ex.flowCall = reply.ex.flowCall
		msg.ex.approvedCall, reply.ex = reply.ex.approvedCall, msg.ex
		reply.edit([]frame.Edit{{Old: reply.ID, New: msg.ID}})
		s.client.out.Queue(s.passWithConsent(reply, pending.findings))
		return nil
	}
	// Replace the guard's state and response with the ones that the original request had for the server, if any.
	isGuardKey := func(key, _ frame.Value) bool { return key.Is("requestState") || key.Is("inputResponses") }
	params := frame.Value(frame.Splice(msg.Params, msg.Params.Without(isGuardKey))).With(
		frame.Field("requestState", pending.withheld.Params.Get("requestState")),
		frame.Field("inputResponses", pending.withheld.Params.Get("inputResponses")),
	)
	msg.edit([]frame.Edit{{Old: msg.Params, New: params}})
	msg.approved = pending.digest
	return s.route(msg)
}
