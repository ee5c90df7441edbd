// Package events keeps what the guard did in a log that every relay on a machine shares.
package events

import (
	"time"

	"mcpm/spec/guarding"
)

const formatVersion = 1

// Event is one rule that fired. It holds no payload, excerpt or secret.
type Event struct {
	Time   time.Time       `json:"time"`
	Stack  string          `json:"stack,omitempty"`
	Server string          `json:"server"`
	Rule   string          `json:"rule"`
	Action guarding.Action `json:"action"`
	// Observed says that the action was not carried out, because of the mode or a pause.
	Observed bool   `json:"observed,omitempty"`
	Method   string `json:"method,omitempty"`
	// Tool is the name of a tool or a prompt.
	Tool string `json:"tool,omitempty"`
	// Reviewed says that Tool is a name from the lock, and not just a peer's text.
	Reviewed bool `json:"reviewed,omitempty"`
	// Path is where in the message the rule matched.
	Path string `json:"path,omitempty"`
	Note string `json:"note,omitempty"`
	// Count is set for the sum of so many events, of which the last was at Time.
	Count int `json:"count,omitempty"`
}

// ApprovedNote is the note of an event that says that the user let a message through.
const ApprovedNote = "the user approved it"

// Approved reports whether the user let the message through.
func (e Event) Approved() bool { return e.Action == guarding.Pass && e.Note == ApprovedNote }

// Times returns how many events this one stands for.
func (e Event) Times() int { return max(1, e.Count) }

// Sum returns an event that stands for so many of this one's kind.
func (e Event) Sum(count int) Event {
	sum := Event{
		Time: e.Time, Stack: e.Stack, Server: e.Server, Rule: e.Rule, Action: e.Action, Observed: e.Observed, Count: count,
	}
	if e.Approved() {
		sum.Note = ApprovedNote
	}
	return sum
}

// record is a line of the log.
type record struct {
	Version int `json:"format_version"`
	Event
}
