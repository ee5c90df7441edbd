package stack

import (
	"time"

	"mcpm/spec/finding"
)

// Waiver accepts the findings of one rule until a date.
type Waiver struct {
	Rule finding.Rule `json:"rule"`
	// Servers holds the names of the servers, sorted. If the block lists none, it holds all of the stack's servers.
	Servers []string `json:"servers"`
	// Until is the start of the last day on which the waiver applies, in UTC.
	Until  time.Time `json:"until"`
	Reason string    `json:"reason"`
}

// Expired reports whether the waiver's last day is over.
func (w Waiver) Expired(now time.Time) bool { return !now.Before(w.Until.AddDate(0, 0, 1)) }
