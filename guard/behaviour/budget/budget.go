// Package budget holds one server to the limits of its guard's budget block.
package budget

import (
	"fmt"
	"time"

	"mcpm/spec/guarding"
)

// Meter is one session's view of a budget. It is for one goroutine at a time.
type Meter struct{ calls, tokens []*allowance }

// allowance is one limit.
type allowance struct {
	limit int64
	// what completes "the budget of 500 ...", and renewal says when there is more.
	what, renewal string
	account       account
}

// account is a sum that only grows, until a day ends.
type account interface {
	add(amount int64, now time.Time) (total int64, err error)
	// total may lag behind other processes unless it is to be fresh.
	total(now time.Time, fresh bool) (int64, error)
	close()
}

// New returns a meter. Those with the same folder share their daily limits, and it is not touched without one.
func New(budget guarding.Budget, dir string) *Meter {
	const session, day = "It starts again when the user restarts the server", "It starts again at 00:00 UTC"
	limited := func(all ...*allowance) (set []*allowance) {
		for _, a := range all {
			if a.limit > 0 {
				set = append(set, a)
			}
		}
		return set
	}
	// A call is taken from the day first, since that alone can fail.
	return &Meter{
		calls: limited(&allowance{budget.CallsPerDay, "calls a day", day, &journal{dir: dir, unit: "calls"}},
			&allowance{budget.Calls, "calls a session", session, new(sum)}),
		tokens: limited(&allowance{budget.TokensPerDay, "estimated tokens a day", day, &journal{dir: dir, unit: "tokens"}},
			&allowance{budget.Tokens, "estimated tokens a session", session, new(sum)}),
	}
}

// Shortage is why a call cannot be made.
type Shortage struct {
	// Cause is a clause, and Remedy sentences for a model.
	Cause, Remedy string
}

func (a *allowance) shortage(err error) *Shortage {
	if err != nil {
		return &Shortage{
			fmt.Sprintf("the budget of %d %s cannot be counted: %v", a.limit, a.what, err),
			"Do not try again. Tell the user, who can mend that and restart the server.",
		}
	}
	return &Shortage{
		fmt.Sprintf("the server's budget of %d %s is used up", a.limit, a.what),
		"Do not call this server's tools again: finish with what you have, and tell the user what is left to do. " +
			a.renewal + ", and the user can raise it in the stack.",
	}
}

// Check returns what is used up, if anything. Only [Meter.Call] is sure of the calls.
func (m *Meter) Check(now time.Time) *Shortage {
	for i, allowances := range [...][]*allowance{m.calls, m.tokens} {
		for _, a := range allowances {
			if total, err := a.account.total(now, i > 0); err != nil || total >= a.limit {
				return a.shortage(err)
			}
		}
	}
	return nil
}

// Call takes a call. Of all the meters that share a limit, only so many get no shortage.
func (m *Meter) Call(now time.Time) (notes []string, short *Shortage) {
	for _, a := range m.calls {
		total, err := a.account.add(1, now)
		if err != nil || total > a.limit {
			return notes, a.shortage(err)
		}
		notes = a.note(notes, total-1, total)
	}
	return notes, nil
}

// Spend takes the tokens of a call that has ended.
func (m *Meter) Spend(tokens int64, now time.Time) (notes []string) {
	for _, a := range m.tokens {
		if total, err := a.account.add(tokens, now); err == nil { // The next check reports an error.
			notes = a.note(notes, total-tokens, total)
		}
	}
	return notes
}

// note names the lowest mark that one step has passed.
func (a *allowance) note(notes []string, before, after int64) []string {
	for _, percent := range [...]int64{10, 30, 70} {
		if mark := a.limit * (100 - percent); before*100 < mark && after*100 >= mark {
			return append(notes,
				fmt.Sprintf("%d%% or less is left: %d of %d %s", percent, max(0, a.limit-after), a.limit, a.what))
		}
	}
	return notes
}

// Close closes the meter's files.
func (m *Meter) Close() {
	for _, a := range append(m.calls, m.tokens...) {
		a.account.close()
	}
}

// sum is a session's account.
type sum int64

func (s *sum) add(amount int64, _ time.Time) (int64, error) {
	*s += sum(amount)
	return int64(*s), nil
}

func (s *sum) total(time.Time, bool) (int64, error) { return int64(*s), nil }
func (*sum) close()                                 {}

// Today returns what has been counted against the daily limits in a folder.
func Today(dir string, now time.Time) (calls, tokens int64, err error) {
	calls, err = peek(dir, "calls", now)
	if err == nil {
		tokens, err = peek(dir, "tokens", now)
	}
	return calls, tokens, err
}
