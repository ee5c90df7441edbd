package relay

import (
	"crypto/rand"
	"fmt"
	"strings"

	"mcpm/guard/events"
	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/spec/guarding"
)

const (
	// ownPrefix starts every request id and request state that the guard creates.
	ownPrefix = "mcpm-guard-"
	// consentKey is the key of the guard's entry in inputRequests and inputResponses.
	consentKey    = "mcpm-guard"
	inputRequired = "input_required"
)

// ask seeks the user's consent to a message. It asks through the client if the client supports elicitation, and
// otherwise refuses the message until the user approves it at a terminal.
func (s *session) ask(p *transit, findings []finding) frame.Value {
	q := s.question(p, findings)
	switch {
	case p.approved == q.Digest:
		return s.passWithConsent(p, findings)
	case p.ex == nil || s.client.goneReason != "":
	case p.ex.canElicit && (p.method == mcp.CallTool || p.method == mcp.GetPrompt || p.method == mcp.ReadResource):
		return s.askInResult(p, q, findings)
	case s.clientCanElicit && !p.ex.stateless && p.method != mcp.Initialize:
		return s.askInRequest(p, q, findings)
	}
	return s.askOperator(p, q, findings)
}

func (s *session) passWithConsent(p *transit, findings []finding) frame.Value {
	s.logEvent(p.subject, finding{rule: findings[0].rule, action: guarding.Pass, note: events.ApprovedNote}, false)
	if p.Method == mcp.CallTool {
		p.ex.consented = callDigest(p)
	}
	return s.pass(p)
}

func (s *session) decline(p *transit, findings []finding, why string) frame.Value {
	s.logEvent(p.subject, finding{rule: findings[0].rule, action: guarding.Block, note: why}, false)
	return s.reject(p, fmt.Sprintf("mcpm guard refused %s (%s): %s.\nDo not try again unless the user says so.",
		p.description(), strings.Join(rulesOf(findings), ", "), why))
}

const (
	declined   = "the user did not approve it"
	unanswered = "the user did not answer in time"
)

func (s *session) askOperator(p *transit, q Question, findings []finding) frame.Value {
	approved, code := s.Operator.Approved(q)
	if approved {
		return s.passWithConsent(p, findings)
	}
	cause := ""
	if first := findings[0]; first.remedy != "" {
		cause = strings.TrimSuffix(first.note, ".") + ", so "
	}
	return s.reject(p, fmt.Sprintf("mcpm guard held %s (%s): %sit needs the user's approval.\n"+
		`Ask the user to run "mcpm guard accept %s" in a terminal, then try again.`, p.description(),
		strings.Join(q.Rules, ", "), cause, code))
}

// askInRequest sends the client an elicitation request, as the revisions with a handshake allow, and holds the
// message until the answer comes.
func (s *session) askInRequest(p *transit, q Question, findings []finding) frame.Value {
	release := s.setAside(p)
	if release == nil {
		return s.refuseOverflow(p)
	}
	request := s.sendOwnRequest(s.client, mcp.Elicit, s.consentForm(p, findings), func(reply frame.Message) {
		s.resume(p, func(p *transit) frame.Value {
			p.ex.cancelQuestion()
			switch {
			case reply.Result == nil:
				return s.askOperator(p, q, findings)
			case reply.Result.Get("action").Is("accept"):
				return s.passWithConsent(p, findings)
			}
			return s.decline(p, findings, declined)
		})
	})
	timeout := s.after(s.timeouts.consent, func() {
		if request.stage != closed {
			s.resume(p, func(p *transit) frame.Value { return s.decline(p, findings, unanswered) })
		}
	})
	p.ex.cancelQuestion = func() {
		p.ex.cancelQuestion = nil
		release()
		timeout.Stop()
		if request.stage != closed {
			s.closeExchange(request, frame.Message{})
			s.client.out.Queue(frame.Request(nil, mcp.Cancelled, frame.NewObject(frame.Field("requestId", request.id))))
		}
	}
	return nil
}

// pendingConsent is a question asked in the stateless revision. The client answers it by repeating its request with
// the request state that the guard gave it.
type pendingConsent struct {
	// held is the request or reply that the question is about.
	held     *transit
	digest   string
	findings []finding
	discard  func()
}

func (s *session) askInResult(p *transit, q Question, findings []finding) frame.Value {
	release := s.setAside(p)
	if release == nil {
		return s.refuseOverflow(p)
	}
	state := ownPrefix + rand.Text()
	t := &pendingConsent{held: p, digest: q.Digest, findings: findings}
	expiry := s.after(s.timeouts.consent, func() {
		if s.pendingConsents[state] == t {
			t.discard()
		}
	})
	t.discard = func() {
		delete(s.pendingConsents, state)
		expiry.Stop()
		release()
	}
	s.pendingConsents[state] = t
	// A held request is logged when the client repeats it. A held reply is logged now, because the call has run.
	if p.isReply() {
		s.finishCallRecord(p.ex, p.Message)
	}
	p.ex.call = nil
	form := s.consentForm(p, findings).With(frame.Field("mode", frame.NewString("form")))
	request := frame.NewObject(frame.Field("method", frame.NewString(mcp.Elicit)), frame.Field("params", form))
	s.answer(p.ex, frame.ResultReply(p.ex.id, frame.NewObject(
		frame.Field("resultType", frame.NewString(inputRequired)),
		frame.Field("inputRequests", frame.NewObject(frame.Field(consentKey, request))),
		frame.Field("requestState", frame.NewString(state)),
	)))
	return nil
}

// resumeWithAnswer handles a repeated request that carries the user's answer. Each state can be used once, and only
// for the method and name that it was issued for.
func (s *session) resumeWithAnswer(p *transit, state string) frame.Value {
	t := s.pendingConsents[state]
	if t == nil || t.held.subject != p.subject {
		return s.refuse(p, finding{
			rule: toolAsk.id, action: guarding.Block,
			note: "its approval has been used, has expired or is for something else",
		})
	}
	t.discard()
	if !p.Params.Get("inputResponses").Get(consentKey).Get("action").Is("accept") {
		return s.decline(p, t.findings, declined)
	}
	if t.held.isReply() {
		// The server has already carried out the request, so deliver the held reply instead of sending the request
		// again.
		reply := t.held
		p.ex.consented, reply.ex = reply.ex.consented, p.ex
		reply.edit([]frame.Edit{{Old: reply.ID, New: p.ID}})
		s.client.out.Queue(s.passWithConsent(reply, t.findings))
		return nil
	}
	// Replace the guard's state and response with the ones that the original request had for the server, if any.
	isGuards := func(key, _ frame.Value) bool { return key.Is("requestState") || key.Is("inputResponses") }
	params := frame.Value(frame.Splice(p.Params, p.Params.Without(isGuards))).With(
		frame.Field("requestState", t.held.Params.Get("requestState")),
		frame.Field("inputResponses", t.held.Params.Get("inputResponses")),
	)
	p.edit([]frame.Edit{{Old: p.Params, New: params}})
	p.approved = t.digest
	return s.route(p)
}
