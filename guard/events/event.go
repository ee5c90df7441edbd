// Package events records the guard's findings in a log that all the relays on a machine share.
package events

import (
	"time"

	"mcpm/spec/guarding"
)

const formatVersion = 1

// Event records that a rule matched. It contains no payload, excerpt or secret.
type Event struct {
	Time   time.Time       `json:"time"`
	Stack  string          `json:"stack,omitempty"`
	Server string          `json:"server"`
	Rule   string          `json:"rule"`
	Action guarding.Action `json:"action"`
	// Observed is true if the action was not carried out, because the guard only observes or is paused.
	Observed bool   `json:"observed,omitempty"`
	Method   string `json:"method,omitempty"`
	// Tool is the name of a tool or a prompt.
	Tool string `json:"tool,omitempty"`
	// Reviewed is true if Tool is a name from the lock, and not arbitrary text from a client or a server.
	Reviewed bool `json:"reviewed,omitempty"`
	// Path locates the match in the message.
	Path string `json:"path,omitempty"`
	Note string `json:"note,omitempty"`
	// Count is the number of events that a summary event stands for. Time is then the time of the last one.
	Count int `json:"count,omitempty"`
}

// ApprovedNote is the note of the event that is logged when the user approves a message.
const ApprovedNote = "the user approved it"

// Approved reports whether the event records the user's approval.
func (e Event) Approved() bool { return e.Action == guarding.Pass && e.Note == ApprovedNote }

// Times returns how many events this event stands for.
func (e Event) Times() int { return max(1, e.Count) }

// Summary returns a summary event that stands for count events of the same kind as this one.
func (e Event) Summary(count int) Event {
	summary := Event{
		Time: e.Time, Stack: e.Stack, Server: e.Server, Rule: e.Rule, Action: e.Action, Observed: e.Observed, Count: count,
	}
	if e.Approved() {
		summary.Note = ApprovedNote
	}
	return summary
}

// record is a line of the log.
type record struct {
	Version int `json:"format_version"`
	Event
}
