package relay

import (
	"fmt"
	"strings"
	"time"

	"mcpm/guard/behaviour/gate"
	"mcpm/guard/behaviour/ledger"
	"mcpm/guard/behaviour/loops"
	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/guard/relay/rule"
	"mcpm/spec/guarding"
)

// callRecord holds the details of a running tool call that the ledger and the loop detector need when it ends.
type callRecord struct {
	row  ledger.Row
	hash loops.Call
	// overBudget is true if the budget was already used up when the call was checked.
	overBudget bool
}

// beginCallRecord starts a call's record. It reads the arguments now, because they are not kept once the call is
// forwarded.
func (s *session) beginCallRecord(msg *message) {
	arguments, tool := msg.Params.Get("arguments"), s.tools.entries[msg.name]
	msg.ex.call = &callRecord{hash: s.loops.HashCall(msg.name, arguments), row: ledger.Row{
		Source: &ledger.Source{Server: s.Name, Tool: msg.name, Pin: tool.pin},
		Time:   time.Now(), BytesIn: int64(len(arguments)), Named: s.BaseDirs.Named(msg.name, tool.effect, arguments),
	}}
}

// checkCall returns the findings of the gate and the budget for a tool call.
func (s *session) checkCall(msg *message) (findings []finding) {
	s.beginCallRecord(msg)
	now := msg.ex.call.row.Time
	call := gate.Call{
		Tool: msg.name, Arguments: msg.Params.Get("arguments"), Destructive: s.tools.entries[msg.name].effect.MayDestroy(),
		Dir: s.BaseDirs.Dir,
	}
	for _, match := range s.gate.Call(call, now) {
		findings = append(findings, finding{
			rule: match.Rule, action: match.Action, note: match.Summary, path: match.Path, remedy: gateRemedy,
		})
	}
	if shortage := s.meter.Check(now); shortage != nil {
		msg.ex.call.overBudget = true
		findings = append(findings, s.budgetFinding(shortage.Cause, shortage.Remedy))
	}
	return findings
}

const gateRemedy = "Do not look for another way to do the same. Tell the user, who can do it or change the guard " +
	"in the stack."

func (s *session) budgetFinding(cause, remedy string) finding {
	found := s.finding(rule.BudgetExhausted, cause)
	found.remedy = remedy
	return found
}

// chargeBudget counts a call against the budget as it is forwarded. It returns a finding if the budget ran out
// after the call was checked.
func (s *session) chargeBudget(ex *exchange) []finding {
	if ex.call == nil {
		return nil
	}
	warnings, shortage := s.meter.CountCall(time.Now())
	s.logWarnings(ex, rule.BudgetLow, warnings...)
	if shortage != nil && !ex.call.overBudget {
		enforced := s.logAndFilter(ex.subject, []finding{s.budgetFinding(shortage.Cause, shortage.Remedy)})
		if enforced != nil {
			return enforced
		}
	}
	return nil
}

// logWarnings logs an event of the given rule for each warning. An override cannot make these events block, because the
// call has already gone ahead.
func (s *session) logWarnings(ex *exchange, r rule.Rule, warnings ...string) {
	for _, note := range warnings {
		if found := s.finding(r, note); found.action != guarding.Pass {
			found.action = guarding.Warn
			s.logEvent(ex.subject, found, false)
		}
	}
}

// checkResultSize adds a finding if the result of a tool, a resource or a task exceeds the budget's result_bytes.
func (s *session) checkResultSize(msg *message) {
	limit, size := s.Settings.Budget.ResultBytes, int64(len(msg.Result)+len(msg.Error))
	if limit > 0 && size > limit &&
		(msg.method == mcp.CallTool || msg.method == mcp.ReadResource || strings.HasPrefix(msg.method, mcp.TaskPrefix)) {
		found := s.finding(rule.ResultTooLarge, fmt.Sprintf("it has %d bytes, and the budget allows %d", size, limit))
		found.remedy = "The server has carried out the request. To see the result, ask for less at a time, with a " +
			"filter, a range or a limit."
		msg.findings = append(msg.findings, found)
	}
}

// finishCallRecord charges a finished call's tokens, checks for loops and writes the ledger row. reply is the message
// that the client receives, or zero if it receives none.
func (s *session) finishCallRecord(ex *exchange, reply frame.Message) {
	record := ex.call
	ex.call = nil
	if record == nil {
		return
	}
	body, outcome := reply.Result, outcomeOf(ex, reply)
	if body == nil {
		body = reply.Error
	}
	record.row.Outcome, record.row.BytesOut = outcome, int64(len(body))
	record.row.Tokens = ledger.Tokens(record.row.BytesIn + record.row.BytesOut)
	if !ex.sentAt.IsZero() {
		now := time.Now()
		record.row.Duration = now.Sub(ex.sentAt)
		s.logWarnings(ex, rule.BudgetLow, s.meter.CountTokens(record.row.Tokens, now)...)
	}
	if outcome != ledger.Cancelled && s.loops.Repeated(record.hash, body) {
		s.logWarnings(ex, rule.RepeatedCall, fmt.Sprintf("%d of the last %d calls were the same, and so were their results",
			loops.Repeats, loops.Window))
	}
	if outcome == ledger.OK && s.loops.Redone(record.hash, record.row.Written) {
		s.logWarnings(ex, rule.EditRedone, "an earlier edit of a file was repeated after a different edit")
	}
	if s.LogCall != nil {
		s.LogCall(record.row)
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
	case mcp.IsError(reply.Result):
		return ledger.ToolError
	}
	return ledger.OK
}
