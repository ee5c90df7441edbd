// Package budget enforces the limits in a guard's budget block for one server.
package budget

import (
	"fmt"
	"time"

	"mcpm/spec/guarding"
)

// Meter counts one session's usage against a budget. The zero value has no limits. It is not safe for
// concurrent use.
type Meter struct {
	// calls and tokens hold the limits on each, for the day and for the session.
	calls, tokens []*allowance
	// callCount and tokenCount hold the session's usage even if it has no limit, because an apply may add one.
	callCount, tokenCount int64
}

// allowance is one limit, with the counter that it applies to.
type allowance struct {
	limit int64
	// unit completes the phrase "the budget of 500 ...". renewal is a sentence that says when the limit resets.
	unit, renewal string
	counter       counter
}

// counter is a sum that only grows. A daily counter resets at the end of the day.
type counter interface {
	add(amount int64, now time.Time) (total int64, err error)
	// total returns the sum. It may miss the amounts that other processes have added, unless fresh is true.
	total(now time.Time, fresh bool) (int64, error)
	close()
}

// WithBudget closes the meter, and returns one that counts the session's usage so far against another budget. Meters
// with the same dir share their daily limits. Without a daily limit, dir is not used.
func (m *Meter) WithBudget(budget guarding.Budget, dir string) *Meter {
	m.Close()
	const sessionRenewal = "It starts again when the user restarts the server"
	const dailyRenewal = "It starts again at 00:00 UTC"
	withLimit := func(allowances ...*allowance) (limits []*allowance) {
		for _, a := range allowances {
			if a.limit > 0 {
				limits = append(limits, a)
			}
		}
		return limits
	}
	// The daily limits come first. Only their counters can fail, and a failure must not use up the session's budget.
	return &Meter{
		callCount: m.callCount, tokenCount: m.tokenCount,
		calls: withLimit(&allowance{budget.CallsPerDay, "calls a day", dailyRenewal, &journal{dir: dir, unit: "calls"}},
			&allowance{budget.Calls, "calls a session", sessionRenewal, new(sessionCounter(m.callCount))}),
		tokens: withLimit(
			&allowance{budget.TokensPerDay, "estimated tokens a day", dailyRenewal, &journal{dir: dir, unit: "tokens"}},
			&allowance{budget.Tokens, "estimated tokens a session", sessionRenewal, new(sessionCounter(m.tokenCount))}),
	}
}

// Shortage says why the budget does not allow a call.
type Shortage struct {
	// Cause is a clause that says what ran out, and Remedy is advice for a model in whole sentences.
	Cause, Remedy string
}

// shortage explains that the limit is used up or, if err is not nil, that its counter has failed.
func (a *allowance) shortage(err error) *Shortage {
	if err != nil {
		return &Shortage{
			fmt.Sprintf("the budget of %d %s cannot be counted: %v", a.limit, a.unit, err),
			"Do not try again. Tell the user, who can fix that and restart the server.",
		}
	}
	return &Shortage{
		fmt.Sprintf("the server's budget of %d %s is used up", a.limit, a.unit),
		"Do not call this server's tools again: finish with what you have, and tell the user what is left to do. " +
			a.renewal + ", and the user can raise it in the stack.",
	}
}

// Check returns a shortage if a limit is used up. It may miss other processes' calls, which only [Meter.CountCall] is
// sure to see.
func (m *Meter) Check(now time.Time) *Shortage {
	for i, allowances := range [...][]*allowance{m.calls, m.tokens} {
		for _, a := range allowances {
			isTokens := i > 0 // Only tokens need a fresh total, because CountCall checks the calls again.
			if total, err := a.counter.total(now, isTokens); err != nil || total >= a.limit {
				return a.shortage(err)
			}
		}
	}
	return nil
}

// CountCall counts one call, and returns any warnings that the budget is running low. Even if several processes share a
// limit, no more calls than the limit get a nil shortage.
func (m *Meter) CountCall(now time.Time) (warnings []string, shortage *Shortage) {
	for _, a := range m.calls {
		total, err := a.counter.add(1, now)
		if err != nil || total > a.limit {
			return warnings, a.shortage(err)
		}
		warnings = a.appendWarning(warnings, total-1, total)
	}
	m.callCount++
	return warnings, nil
}

// CountTokens counts the tokens of a finished call, and returns any warnings that the budget is running low.
func (m *Meter) CountTokens(tokens int64, now time.Time) (warnings []string) {
	m.tokenCount += tokens
	for _, a := range m.tokens {
		if total, err := a.counter.add(tokens, now); err == nil { // The next Check reports any error.
			warnings = a.appendWarning(warnings, total-tokens, total)
		}
	}
	return warnings
}

// appendWarning adds a warning if the remaining budget has just dropped below a threshold. If it passed several
// thresholds at once, the warning names the lowest.
func (a *allowance) appendWarning(warnings []string, before, after int64) []string {
	for _, percent := range [...]int64{10, 30, 70} {
		if threshold := a.limit * (100 - percent); before*100 < threshold && after*100 >= threshold {
			return append(warnings,
				fmt.Sprintf("%d%% or less is left: %d of %d %s", percent, max(0, a.limit-after), a.limit, a.unit))
		}
	}
	return warnings
}

// Close closes the meter's files.
func (m *Meter) Close() {
	for _, a := range append(m.calls, m.tokens...) {
		a.counter.close()
	}
}

// sessionCounter is the counter for a per-session limit.
type sessionCounter int64

func (s *sessionCounter) add(amount int64, _ time.Time) (int64, error) {
	*s += sessionCounter(amount)
	return int64(*s), nil
}

func (s *sessionCounter) total(time.Time, bool) (int64, error) { return int64(*s), nil }
func (*sessionCounter) close()                                 {}

// Today returns the usage that has been counted against the daily limits in dir.
func Today(dir string, now time.Time) (calls, tokens int64, err error) {
	calls, err = readTotal(dir, "calls", now)
	if err == nil {
		tokens, err = readTotal(dir, "tokens", now)
	}
	return calls, tokens, err
}
