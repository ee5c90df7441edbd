// Package accounts checks each tool call of a session against the gate and the budget, watches for loops, and writes
// the call's row to the ledger.
package accounts

import (
	"fmt"
	"strings"
	"time"

	"mcpm/guard/behaviour/budget"
	"mcpm/guard/behaviour/gate"
	"mcpm/guard/behaviour/ledger"
	"mcpm/guard/behaviour/loops"
	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/guard/relay/catalog"
	"mcpm/guard/relay/findings"
	"mcpm/guard/relay/rule"
	"mcpm/spec/guarding"
)

// Accounts holds what a session has used so far. Its methods must not be called concurrently.
type Accounts struct {
	report *findings.Reporter
	gate   *gate.Gate
	meter  *budget.Meter
	loops  *loops.Detector
}

// New returns the accounts of a new session.
func New(report *findings.Reporter) *Accounts {
	return &Accounts{report: report, meter: new(budget.Meter), loops: loops.New()}
}

// Configure adopts the session's current settings.
func (a *Accounts) Configure() {
	config := a.report.Config
	a.gate, a.meter = gate.New(config.Settings), a.meter.WithBudget(config.Settings.Budget, config.BudgetDir)
}

// Close releases the files of the daily budget.
func (a *Accounts) Close() { a.meter.Close() }

// Call holds the details of a running tool call that the ledger and the loop detector need when it ends.
type Call struct {
	Row ledger.Row
	// Hash identifies the tool and its arguments.
	Hash  loops.Call
	about findings.Subject
	// overBudget is true if the budget was already used up when the call was checked.
	overBudget bool
}

// Begin starts a call's record. It reads the arguments now, because they are not kept once the call is forwarded.
func (a *Accounts) Begin(about findings.Subject, tool catalog.Entry, arguments frame.Value) *Call {
	config := a.report.Config
	return &Call{about: about, Hash: a.loops.HashCall(about.Name, arguments), Row: ledger.Row{
		Source: &ledger.Source{Server: config.Name, Tool: about.Name, Pin: tool.Pin}, Time: time.Now(),
		BytesIn: int64(len(arguments)), Named: config.BaseDirs.Named(about.Name, tool.Effect, arguments),
	}}
}

// Check returns the findings of the gate and the budget for a tool call.
func (a *Accounts) Check(call *Call, tool catalog.Entry, arguments frame.Value) (matched []findings.Finding) {
	for _, match := range a.gate.Call(gate.Call{
		Tool: call.about.Name, Arguments: arguments, Destructive: tool.Effect.MayDestroy(),
		Dir: a.report.Config.BaseDirs.Dir,
	}, call.Row.Time) {
		matched = append(matched, findings.Finding{
			Rule: match.Rule, Action: match.Action, Note: match.Summary, Path: match.Path, Remedy: gateRemedy,
		})
	}
	if shortage := a.meter.Check(call.Row.Time); shortage != nil {
		call.overBudget = true
		matched = append(matched, a.budgetFinding(shortage.Cause, shortage.Remedy))
	}
	return matched
}

const gateRemedy = "Do not look for another way to do the same. Tell the user, who can do it or change the guard " +
	"in the stack."

func (a *Accounts) budgetFinding(cause, remedy string) findings.Finding {
	found := a.report.NewFinding(rule.BudgetExhausted, cause)
	found.Remedy = remedy
	return found
}

// Charge counts a call, which may be nil, against the budget as it is forwarded. It returns a finding if the budget ran
// out after the call was checked.
func (a *Accounts) Charge(call *Call) []findings.Finding {
	if call == nil {
		return nil
	}
	warnings, shortage := a.meter.CountCall(time.Now())
	a.logWarnings(call, rule.BudgetLow, warnings...)
	if shortage != nil && !call.overBudget {
		return a.report.LogAndFilter(call.about, []findings.Finding{a.budgetFinding(shortage.Cause, shortage.Remedy)})
	}
	return nil
}

// logWarnings logs an event of the given rule for each warning. An override cannot make these events block, because the
// call has already gone ahead.
func (a *Accounts) logWarnings(call *Call, r rule.Rule, warnings ...string) {
	for _, note := range warnings {
		if found := a.report.NewFinding(r, note); found.Action != guarding.Pass {
			found.Action = guarding.Warn
			a.report.Log(call.about, found)
		}
	}
}

// CheckSize returns a finding if the result of a tool, a resource or a task exceeds the budget's result_bytes. request
// is the method that reply answers.
func (a *Accounts) CheckSize(request string, reply frame.Message) []findings.Finding {
	limit, size := a.report.Config.Settings.Budget.ResultBytes, int64(len(reply.Result)+len(reply.Error))
	if limit == 0 || size <= limit ||
		request != mcp.CallTool && request != mcp.ReadResource && !strings.HasPrefix(request, mcp.TaskPrefix) {
		return nil
	}
	found := a.report.NewFinding(rule.ResultTooLarge,
		fmt.Sprintf("it has %d bytes, and the budget allows %d", size, limit))
	found.Remedy = "The server has carried out the request. To see the result, ask for less at a time, with a " +
		"filter, a range or a limit."
	return []findings.Finding{found}
}

// Finish charges a finished call's tokens, checks for loops and writes the ledger row. reply is the message that the
// client receives, or zero if it receives none. sentAt is zero if the server never got the call. refused is true if the
// guard refused the call or its reply.
func (a *Accounts) Finish(call *Call, reply frame.Message, sentAt time.Time, refused bool) {
	body, outcome := reply.Result, outcomeOf(reply, refused)
	if body == nil {
		body = reply.Error
	}
	call.Row.Outcome, call.Row.BytesOut = outcome, int64(len(body))
	call.Row.Tokens = ledger.Tokens(call.Row.BytesIn + call.Row.BytesOut)
	if !sentAt.IsZero() {
		now := time.Now()
		call.Row.Duration = now.Sub(sentAt)
		a.logWarnings(call, rule.BudgetLow, a.meter.CountTokens(call.Row.Tokens, now)...)
	}
	if outcome != ledger.Cancelled && a.loops.Repeated(call.Hash, body) {
		a.logWarnings(call, rule.RepeatedCall,
			fmt.Sprintf("%d of the last %d calls were the same, and so were their results", loops.Repeats, loops.Window))
	}
	if outcome == ledger.OK && a.loops.Redone(call.Hash, call.Row.Written) {
		a.logWarnings(call, rule.EditRedone, "an earlier edit of a file was repeated after a different edit")
	}
	if log := a.report.Config.LogCall; log != nil {
		log(call.Row)
	}
}

// outcomeOf says how a call ended. refused is true if the guard refused the call or its reply.
func outcomeOf(reply frame.Message, refused bool) ledger.Outcome {
	switch {
	case refused:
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
