package report

import (
	"math"

	"mcpm/guard/behaviour/ledger"
)

// BudgetUse says how much of one limit of a budget is used, and how many more calls it allows.
type BudgetUse struct {
	Server string `json:"server"`
	// Limit is the name of the budget's attribute. A per-session limit is reported for the latest session.
	Limit string `json:"limit"`
	// Of is the value of the limit.
	Of   int64 `json:"of"`
	Used int64 `json:"used"`
	// CallsLeft is nil if there are too few calls to estimate from.
	CallsLeft *Interval `json:"calls_left"`
}

// Interval is an estimate with its 95% bounds. For an exact number, all three are equal.
type Interval struct {
	Estimate int64 `json:"estimate"`
	Low      int64 `json:"low"`
	High     int64 `json:"high"`
}

// sessionUsage holds the usage of a server's latest session, and the sizes of the server's last calls.
type sessionUsage struct {
	id            string
	calls, tokens int64
	// others holds the calls and tokens of the other sessions, because the rows of concurrent sessions are interleaved.
	others map[string][2]int64
	// sizes is a ring buffer with the tokens of the last calls, and count is the number of calls ever added to it.
	sizes [10]int64
	count int
}

func (s *sessionUsage) add(row *ledger.Row) {
	if row.Session != s.id {
		if s.others == nil {
			s.others = map[string][2]int64{}
		}
		s.others[s.id] = [2]int64{s.calls, s.tokens}
		s.id, s.calls, s.tokens = row.Session, s.others[row.Session][0], s.others[row.Session][1]
	}
	s.calls, s.tokens, s.sizes[s.count%len(s.sizes)] = s.calls+1, s.tokens+row.Tokens, row.Tokens
	s.count++
}

func (s *serverTally) budgetUses(applied Server) []BudgetUse {
	budget := applied.Settings.Budget
	var uses []BudgetUse
	for _, limit := range []struct {
		BudgetUse
		inTokens bool
	}{
		{BudgetUse{Limit: "calls", Of: budget.Calls, Used: s.sessions.calls}, false},
		{BudgetUse{Limit: "tokens", Of: budget.Tokens, Used: s.sessions.tokens}, true},
		{BudgetUse{Limit: "calls_per_day", Of: budget.CallsPerDay, Used: applied.CallsToday}, false},
		{BudgetUse{Limit: "tokens_per_day", Of: budget.TokensPerDay, Used: applied.TokensToday}, true},
	} {
		remaining := max(0, limit.Of-limit.Used)
		limit.Server, limit.CallsLeft = s.name, &Interval{remaining, remaining, remaining}
		if limit.inTokens && remaining > 0 {
			limit.CallsLeft = estimateCalls(remaining, s.sessions.sizes[:min(s.sessions.count, len(s.sessions.sizes))])
		}
		if limit.Of > 0 {
			uses = append(uses, limit.BudgetUse)
		}
	}
	return uses
}

// estimateCalls estimates how many more calls the tokens allow, from the sizes of earlier calls. The estimate is R =
// tokens / mean, and its bounds are R ± 1.96 (σ / mean) R.
func estimateCalls(tokens int64, sizes []int64) *Interval {
	var mean, variance float64
	for _, size := range sizes {
		mean += float64(size) / float64(len(sizes))
	}
	for _, size := range sizes {
		variance += math.Pow(float64(size)-mean, 2) / float64(len(sizes))
	}
	if len(sizes) < 2 || mean == 0 {
		return nil
	}
	calls := float64(tokens) / mean
	margin := 1.96 * math.Sqrt(variance) / mean * calls
	return &Interval{int64(math.Round(calls)), int64(math.Round(max(0, calls-margin))), int64(math.Round(calls + margin))}
}
