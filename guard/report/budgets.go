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
	// Max is the value of the limit.
	Max  int64 `json:"of"`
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

// sessionTally adds up the calls of each of a server's sessions, whose rows in the ledger are interleaved.
type sessionTally struct {
	totals map[string]sessionTotal
	// latest is the session that made the last call.
	latest string
	// recentTokens is a ring buffer with the tokens of the last calls, and totalCalls counts all that were added to it.
	recentTokens [10]int64
	totalCalls   int
}

type sessionTotal struct{ calls, tokens int64 }

func (s *sessionTally) add(row *ledger.Row) {
	if s.totals == nil {
		s.totals = map[string]sessionTotal{}
	}
	before := s.totals[row.Session]
	s.totals[row.Session], s.latest = sessionTotal{before.calls + 1, before.tokens + row.Tokens}, row.Session
	s.recentTokens[s.totalCalls%len(s.recentTokens)] = row.Tokens
	s.totalCalls++
}

// budgetUses returns the state of each limit that the server's budget sets.
func (s *serverTally) budgetUses(applied Server) []BudgetUse {
	budget, latest := applied.Settings.Budget, s.sessions.totals[s.sessions.latest]
	recentTokens := s.sessions.recentTokens[:min(s.sessions.totalCalls, len(s.sessions.recentTokens))]
	var uses []BudgetUse
	for _, limit := range []struct {
		BudgetUse
		inTokens bool
	}{
		{BudgetUse{Limit: "calls", Max: budget.Calls, Used: latest.calls}, false},
		{BudgetUse{Limit: "tokens", Max: budget.Tokens, Used: latest.tokens}, true},
		{BudgetUse{Limit: "calls_per_day", Max: budget.CallsPerDay, Used: applied.CallsToday}, false},
		{BudgetUse{Limit: "tokens_per_day", Max: budget.TokensPerDay, Used: applied.TokensToday}, true},
	} {
		remaining := max(0, limit.Max-limit.Used)
		limit.Server, limit.CallsLeft = s.name, &Interval{remaining, remaining, remaining}
		if limit.inTokens && remaining > 0 {
			limit.CallsLeft = estimateCalls(remaining, recentTokens)
		}
		if limit.Max > 0 {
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
