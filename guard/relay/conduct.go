package relay

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"mcpm/guard/behaviour/gate"
	"mcpm/guard/behaviour/ledger"
	"mcpm/guard/behaviour/loops"
	"mcpm/guard/frame"
	"mcpm/spec/guarding"
)

// account is what is kept of a call of a tool until it ends.
type account struct {
	row      ledger.Row
	identity loops.Call
	// sent is zero until the server has been given the call.
	sent time.Time
	// short says that it was admitted with the budget used up.
	short bool
}

// openAccount takes what is needed of a call's arguments while they are at hand.
func (s *session) openAccount(p *passage) {
	arguments, tool := p.Params.Get("arguments"), s.tools.entries[p.name]
	p.ex.account = &account{identity: s.loops.Identify(p.name, arguments), row: ledger.Row{
		Source: &ledger.Source{Server: s.Name, Tool: p.name, Pin: tool.pin},
		Time:   time.Now(), BytesIn: int64(len(arguments)), Named: s.Place.Named(p.name, tool.effect, arguments),
	}}
}

// conduct is what the gate and the budget have against a call.
func (s *session) conduct(p *passage) (findings []finding) {
	if s.unwatched {
		return nil
	}
	s.openAccount(p)
	now := p.ex.account.row.Time
	call := gate.Call{
		Tool: p.name, Arguments: p.Params.Get("arguments"), Destructive: s.tools.entries[p.name].effect.MayDestroy(),
		Dir: s.Place.Dir,
	}
	for _, match := range s.gate.Call(call, now) {
		findings = append(findings, finding{
			rule: match.Rule, action: match.Action, note: match.Summary, path: match.Path, remedy: gateRemedy,
		})
	}
	if short := s.meter.Check(now); short != nil {
		p.ex.account.short = true
		findings = append(findings, s.exhausted(short.Cause, short.Remedy))
	}
	return findings
}

const gateRemedy = "Do not look for another way to do the same. Tell the user, who can do it or change the guard " +
	"in the stack."

func (s *session) exhausted(cause, remedy string) finding {
	found := s.finding(budgetExhausted, cause)
	found.remedy = remedy
	return found
}

// charge takes a call from the budget as it goes to the server. It returns a
// finding if the last one has gone since the call was admitted.
func (s *session) charge(ex *exchange) []finding {
	if ex.account == nil {
		return nil
	}
	now := time.Now()
	notes, short := s.meter.Call(now)
	s.note(ex, budgetLow, notes...)
	if short != nil && !ex.account.short {
		if acting := s.weigh(ex.subject, []finding{s.exhausted(short.Cause, short.Remedy)}); acting != nil {
			return acting
		}
	}
	ex.account.sent = now
	return nil
}

// note only logs, whatever an override says: there is nothing left to stop.
func (s *session) note(ex *exchange, r rule, notes ...string) {
	for _, note := range notes {
		if found := s.finding(r, note); found.action != guarding.Pass {
			found.action = guarding.Warn
			s.record(ex.subject, found, false)
		}
	}
}

// weighSize holds what a tool or a resource gives to the budget's limit.
func (s *session) weighSize(p *passage) {
	limit, size := s.Settings.Budget.ResultBytes, int64(len(p.Result)+len(p.Error))
	if limit > 0 && size > limit &&
		(p.method == callTool || p.method == readResource || strings.HasPrefix(p.method, "tasks/")) {
		found := s.finding(resultTooLarge, fmt.Sprintf("it has %d bytes, and the budget allows %d", size, limit))
		found.remedy = "The server has carried out the request. To see the result, ask for less at a time, with a " +
			"filter, a range or a limit."
		p.findings = append(p.findings, found)
	}
}

// settle closes a call's account. The reply is what the client is given, if anything.
func (s *session) settle(ex *exchange, reply frame.Message) {
	a := ex.account
	ex.account = nil
	if a == nil {
		return
	}
	given, outcome := reply.Result, outcomeOf(ex, reply)
	if given == nil {
		given = reply.Error
	}
	a.row.Outcome, a.row.BytesOut = outcome, int64(len(given))
	a.row.Tokens = ledger.Tokens(a.row.BytesIn + a.row.BytesOut)
	if !a.sent.IsZero() {
		now := time.Now()
		a.row.Duration = now.Sub(a.sent)
		s.note(ex, budgetLow, s.meter.Spend(a.row.Tokens, now)...)
	}
	if outcome != ledger.Cancelled && s.loops.Repeated(a.identity, given) {
		s.note(ex, repeatedCall, fmt.Sprintf("%d of the last %d calls were the same, and so were their results",
			loops.Repeats, loops.Window))
	}
	if outcome == ledger.OK && s.loops.Redone(a.identity, a.row.Written) {
		s.note(ex, editRedone, "an edit of a file was made again after another")
	}
	if s.Account != nil {
		s.Account(a.row)
	}
}

func outcomeOf(ex *exchange, reply frame.Message) ledger.Outcome {
	switch {
	case ex.refused:
		return ledger.Refused
	case reply.Raw == nil:
		return ledger.Cancelled
	case reply.Error != nil:
		return ledger.ProtocolError
	case isError(reply.Result):
		return ledger.ToolError
	}
	return ledger.OK
}

// isError reads only the ends of a long result, where a flag beside its content stands.
func isError(result frame.Value) bool {
	const end = 4 << 10
	if len(result) <= 2*end {
		return string(result.Get("isError")) == "true"
	}
	for _, part := range [...][]byte{result[len(result)-end:], result[:end]} {
		if _, rest, found := bytes.Cut(part, []byte(`"isError"`)); found {
			return bytes.HasPrefix(bytes.TrimLeft(rest, ": \t"), []byte("true"))
		}
	}
	return false
}
