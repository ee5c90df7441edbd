package relay

import (
	"crypto/rand"
	"fmt"
	"strings"

	"mcpm/guard/events"
	"mcpm/guard/frame"
	"mcpm/spec/guarding"
)

const (
	// ownPrefix starts the guard's own ids and request states.
	ownPrefix = "mcpm-guard-"
	// consentKey names the guard's entry in inputRequests and inputResponses.
	consentKey    = "mcpm-guard"
	inputRequired = "input_required"
)

// ask gets the user's consent to a message: through the client if it can ask, and else at a terminal.
func (s *session) ask(p *passage, findings []finding) frame.Value {
	q := s.question(p, findings)
	switch {
	case p.approved == q.Digest:
		return s.consent(p, findings)
	case p.ex == nil || s.client.gone != "":
	case p.ex.elicits && (p.method == callTool || p.method == getPrompt || p.method == readResource):
		return s.askInResult(p, q, findings)
	case s.clientElicits && !p.ex.stateless && p.method != initialize:
		return s.askInRequest(p, q, findings)
	}
	return s.askOperator(p, q, findings)
}

func (s *session) consent(p *passage, findings []finding) frame.Value {
	s.record(p.subject, finding{rule: findings[0].rule, action: guarding.Pass, note: events.ApprovedNote}, false)
	if p.Method == callTool {
		p.ex.consented = callDigest(p)
	}
	return s.pass(p)
}

func (s *session) decline(p *passage, findings []finding, why string) frame.Value {
	s.record(p.subject, finding{rule: findings[0].rule, action: guarding.Block, note: why}, false)
	return s.reject(p, fmt.Sprintf("mcpm guard refused %s (%s): %s.\nDo not try again unless the user says so.",
		p.description(), strings.Join(rulesOf(findings), ", "), why))
}

const (
	declined   = "the user did not approve it"
	unanswered = "the user did not answer in time"
)

func (s *session) askOperator(p *passage, q Question, findings []finding) frame.Value {
	approved, code := s.Operator.Approved(q)
	if approved {
		return s.consent(p, findings)
	}
	cause := ""
	if first := findings[0]; first.remedy != "" {
		cause = strings.TrimSuffix(first.note, ".") + ", so "
	}
	return s.reject(p, fmt.Sprintf("mcpm guard held %s (%s): %sit needs the user's approval.\n"+
		`Ask the user to run "mcpm guard accept %s" in a terminal, then try again.`, p.description(),
		strings.Join(q.Rules, ", "), cause, code))
}

// askInRequest is for the handshake revisions.
func (s *session) askInRequest(p *passage, q Question, findings []finding) frame.Value {
	release := s.setAside(p)
	if release == nil {
		return s.refuseForRoom(p)
	}
	request := s.request(s.client, elicit, s.form(p, findings), func(reply frame.Message) {
		s.takeUp(p, func(p *passage) frame.Value {
			p.ex.withdraw()
			switch {
			case reply.Result == nil:
				return s.askOperator(p, q, findings)
			case reply.Result.Get("action").Is("accept"):
				return s.consent(p, findings)
			}
			return s.decline(p, findings, declined)
		})
	})
	timeout := s.after(s.patience.consent, func() {
		if request.stage != closed {
			s.takeUp(p, func(p *passage) frame.Value { return s.decline(p, findings, unanswered) })
		}
	})
	p.ex.withdraw = func() {
		p.ex.withdraw = nil
		release()
		timeout.Stop()
		if request.stage != closed {
			s.close(request, frame.Message{})
			s.client.out.post(frame.Request(nil, cancellation, object(member{"requestId", request.id})))
		}
	}
	return nil
}

// ticket is a question in the stateless revision, which the client answers by repeating its request.
type ticket struct {
	// held is the request, or the reply to it, that the question is about.
	held     *passage
	digest   string
	findings []finding
	discard  func()
}

func (s *session) askInResult(p *passage, q Question, findings []finding) frame.Value {
	release := s.setAside(p)
	if release == nil {
		return s.refuseForRoom(p)
	}
	state := ownPrefix + rand.Text()
	t := &ticket{held: p, digest: q.Digest, findings: findings}
	expiry := s.after(s.patience.consent, func() {
		if s.tickets[state] == t {
			t.discard()
		}
	})
	t.discard = func() {
		delete(s.tickets, state)
		expiry.Stop()
		release()
	}
	s.tickets[state] = t
	// The question is no call: a request is entered when it is repeated, and a reply now.
	if p.isReply() {
		s.settle(p.ex, p.Message)
	}
	p.ex.account = nil
	request := object(member{"method", quoted(elicit)}, member{
		"params", extended(s.form(p, findings), member{"mode", quoted("form")}),
	})
	s.answer(p.ex, frame.ResultReply(p.ex.id, object(
		member{"resultType", quoted(inputRequired)},
		member{"inputRequests", object(member{consentKey, request})},
		member{"requestState", quoted(state)},
	)))
	return nil
}

// redeem takes the answer out of a repeated request. A state is good once, and for what it was given for.
func (s *session) redeem(p *passage, state string) frame.Value {
	t := s.tickets[state]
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
		// The server has done its work, and must not do it twice.
		reply := t.held
		p.ex.consented, reply.ex = reply.ex.consented, p.ex
		reply.edit([]frame.Edit{{Old: reply.ID, New: p.ID}})
		s.client.out.post(s.consent(reply, t.findings))
		return nil
	}
	// The server gets the state and the responses that were meant for it, if there were any.
	rest := frame.Splice(p.Params,
		p.Params.Without(func(key, _ frame.Value) bool { return key.Is("requestState") || key.Is("inputResponses") }))
	p.edit([]frame.Edit{{Old: p.Params, New: extended(rest,
		member{"requestState", t.held.Params.Get("requestState")},
		member{"inputResponses", t.held.Params.Get("inputResponses")})}})
	p.approved = t.digest
	return s.route(p)
}
