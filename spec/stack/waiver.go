package stack

import (
	"time"

	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

// Waiver accepts the findings of one rule until a date.
type Waiver struct {
	Rule finding.Rule `json:"rule"`
	// Servers and Skills hold sorted names. If the block sets neither, they name all of the stack's servers and skills.
	Servers []string `json:"servers"`
	Skills  []string `json:"skills,omitempty"`
	// Until is the start of the last day on which the waiver applies, in UTC.
	Until  time.Time `json:"until"`
	Reason string    `json:"reason"`
}

// Expired reports whether the waiver's last day is over.
func (w Waiver) Expired(now time.Time) bool { return !now.Before(w.Until.AddDate(0, 0, 1)) }

// Addresses returns the address of each resource that the waiver covers.
func (w Waiver) Addresses() (all []addr.Address) {
	for _, name := range w.Servers {
		all = append(all, addr.Server(name))
	}
	for _, name := range w.Skills {
		all = append(all, addr.Skill(name))
	}
	return all
}
