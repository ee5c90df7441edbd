// Package guarding is the vocabulary of the guard: its rules, what they can do
// to a message, and how a stack adjusts them.
package guarding

import (
	"slices"
	"time"
)

// Action is what the guard does about a message.
type Action string

// The actions.
const (
	Pass   Action = "pass"
	Warn   Action = "warn"
	Redact Action = "redact"
	Ask    Action = "ask"
	Block  Action = "block"
)

// Actions lists the actions from the mildest to the strictest.
var Actions = []Action{Pass, Warn, Redact, Ask, Block}

// Stricter reports whether a does more than b.
func (a Action) Stricter(b Action) bool { return slices.Index(Actions, a) > slices.Index(Actions, b) }

// Rule describes one thing that the guard looks for. Stacks and scripts depend on its ID.
type Rule struct {
	ID string `json:"id"`
	// OWASP is a category of the OWASP MCP Top 10, such as "MCP03".
	OWASP  string `json:"owasp"`
	Action Action `json:"action"`
	// Summary is a clause that completes "The message ...".
	Summary string `json:"summary"`
	// Fixed rules keep a session sound: no override, mode or pause changes them.
	Fixed bool `json:"fixed,omitempty"`
	// Fires and Spares are examples that the rule must and must not match.
	Fires  []string `json:"fires"`
	Spares []string `json:"spares"`
}

// Mode says whether the guard acts on what its rules find.
type Mode string

// The modes.
const (
	Enforce Mode = "enforce"
	Observe Mode = "observe"
)

// Override gives a rule another action.
type Override struct {
	Action Action `json:"action"`
	// Until is the start of the last day that it holds, in UTC; zero if it has no end.
	Until  time.Time `json:"until,omitzero"`
	Reason string    `json:"reason,omitempty"`
}

// Expired reports whether the override's last day is over.
func (o Override) Expired(now time.Time) bool {
	return !o.Until.IsZero() && !now.Before(o.Until.AddDate(0, 0, 1))
}

// Settings is what a guard block says. The zero value enforces every rule's usual action.
type Settings struct {
	Mode Mode `json:"mode"`
	// AllowTools is nil to allow every tool, and empty to allow none.
	AllowTools Patterns `json:"allow_tools"`
	DenyTools  Patterns `json:"deny_tools,omitempty"`
	AskTools   Patterns `json:"ask_tools,omitempty"`
	// AskDestructive asks before each tool whose pinned definition does not rule out that it destroys something.
	AskDestructive bool `json:"ask_destructive,omitempty"`
	// Overrides is by rule id.
	Overrides map[string]Override `json:"rules,omitempty"`
	// Conditions is sorted by name.
	Conditions []Condition `json:"conditions,omitempty"`
	Budget     Budget      `json:"budget,omitzero"`
}

// Condition is a stack's own rule about calls.
type Condition struct {
	Name string `json:"name"`
	// When is an expression that package condition reads.
	When   string `json:"when"`
	Action Action `json:"action"`
	Reason string `json:"reason,omitempty"`
}

// ConditionPrefix and a condition's name stand for a rule's id.
const ConditionPrefix = "condition."

// Budget is what each of a guard's servers may use. Zero is no limit. Tokens are estimated, and a day is one in UTC.
type Budget struct {
	Calls        int64 `json:"calls,omitempty"`
	Tokens       int64 `json:"tokens,omitempty"`
	CallsPerDay  int64 `json:"calls_per_day,omitempty"`
	TokensPerDay int64 `json:"tokens_per_day,omitempty"`
	ResultBytes  int64 `json:"result_bytes,omitempty"`
}

// Limit is one attribute of a budget.
type Limit struct {
	Name  string
	Value *int64
}

// Limits lists all the attributes, set or not.
func (b *Budget) Limits() []Limit {
	return []Limit{
		{"calls", &b.Calls}, {"tokens", &b.Tokens}, {"calls_per_day", &b.CallsPerDay}, {"tokens_per_day", &b.TokensPerDay},
		{"result_bytes", &b.ResultBytes},
	}
}

// ActionFor returns what is done about a rule at a time, whatever the mode.
func (s Settings) ActionFor(rule string, usual Action, now time.Time) Action {
	if override, ok := s.Overrides[rule]; ok && !override.Expired(now) {
		return override.Action
	}
	return usual
}

// Offers reports whether the filters let a client list and call a tool.
func (s Settings) Offers(tool string) bool {
	return (s.AllowTools == nil || s.AllowTools.Match(tool)) && !s.DenyTools.Match(tool)
}
