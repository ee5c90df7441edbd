// Package guarding defines the guard's basic types: its rules, the actions that they can take on a message, and the
// settings with which a stack adjusts them.
package guarding

import (
	"slices"
	"time"
)

// Action is the guard's response to a message that matches a rule.
type Action string

// These are the actions.
const (
	Pass   Action = "pass"
	Warn   Action = "warn"
	Redact Action = "redact"
	Ask    Action = "ask"
	Block  Action = "block"
)

// Actions lists the actions from the mildest to the strictest.
var Actions = []Action{Pass, Warn, Redact, Ask, Block}

// Stricter reports whether a is stricter than b.
func (a Action) Stricter(b Action) bool { return slices.Index(Actions, a) > slices.Index(Actions, b) }

// Rule describes one thing that the guard looks for. Stacks and scripts depend on its ID.
type Rule struct {
	ID string `json:"id"`
	// OWASP is a category of the OWASP MCP Top 10, such as "MCP03".
	OWASP  string `json:"owasp"`
	Action Action `json:"action"`
	// Summary is a clause that completes "The message ...".
	Summary string `json:"summary"`
	// Fixed is true for a rule that enforces the MCP protocol itself. No override, mode or pause affects such a rule.
	Fixed bool `json:"fixed,omitempty"`
	// Fires lists examples that the rule must match, and Spares lists examples that it must not.
	Fires  []string `json:"fires"`
	Spares []string `json:"spares"`
}

// Mode says whether the guard acts on what its rules find.
type Mode string

// These are the modes.
const (
	// Enforce lets each rule take its action.
	Enforce Mode = "enforce"
	// Observe only records what the rules would do.
	Observe Mode = "observe"
)

// Override gives a rule another action.
type Override struct {
	Action Action `json:"action"`
	// Until is the start of the last day on which the override applies, in UTC. Zero means that it never expires.
	Until  time.Time `json:"until,omitzero"`
	Reason string    `json:"reason,omitempty"`
}

// Expired reports whether the override's last day is over.
func (o Override) Expired(now time.Time) bool {
	return !o.Until.IsZero() && !now.Before(o.Until.AddDate(0, 0, 1))
}

// Settings holds the settings of a guard block. The zero value enforces every rule's default action.
type Settings struct {
	Mode Mode `json:"mode"`
	// AllowTools is nil to allow every tool, and empty to allow none.
	AllowTools Patterns `json:"allow_tools"`
	// DenyTools are hidden from the client. AskTools need the user's yes for each call.
	DenyTools Patterns `json:"deny_tools,omitempty"`
	AskTools  Patterns `json:"ask_tools,omitempty"`
	// AskDestructive makes the guard ask before each tool whose pinned definition does not say that it is
	// non-destructive.
	AskDestructive bool `json:"ask_destructive,omitempty"`
	// StrictFlow makes the guard ask before every call that sends data out, whatever the data, once the session has read
	// both untrusted and private results.
	StrictFlow bool `json:"strict_flow,omitempty"`
	// Overrides is keyed by rule ID.
	Overrides map[string]Override `json:"rules,omitempty"`
	// Conditions is sorted by name.
	Conditions []Condition `json:"conditions,omitempty"`
	Budget     Budget      `json:"budget,omitzero"`
}

// Condition is a custom rule about tool calls, defined in a stack.
type Condition struct {
	Name string `json:"name"`
	// When is an expression that package condition reads.
	When   string `json:"when"`
	Action Action `json:"action"`
	Reason string `json:"reason,omitempty"`
}

// ConditionPrefix is put before a condition's name to make its rule ID.
const ConditionPrefix = "condition."

// Budget limits what each of a guard's servers may use. Calls and Tokens apply to one session. Zero means no limit.
// Tokens are estimated, and days are in UTC.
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

// ActionFor returns a rule's action at the time now, taking overrides into account but not the mode.
func (s Settings) ActionFor(rule string, defaultAction Action, now time.Time) Action {
	if override, ok := s.Overrides[rule]; ok && !override.Expired(now) {
		return override.Action
	}
	return defaultAction
}

// AllowsTool reports whether the filters let a client list and call a tool.
func (s Settings) AllowsTool(tool string) bool {
	return (s.AllowTools == nil || s.AllowTools.Match(tool)) && !s.DenyTools.Match(tool)
}
