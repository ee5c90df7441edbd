package answers

import (
	"time"

	"mcpm/guard/frame"
)

// FormatVersion is the version of the files that hold a [Saved] or a [Client].
const FormatVersion = 1

// maxAge is how long answers are used after the server last confirmed them. Without a limit, a server that is never
// called would never get to correct its lists.
const maxAge = 7 * 24 * time.Hour

// Store keeps the answers of one server, for one version of its program and settings. It is only a cache, so it reports
// no errors, and returns a zero value for what it cannot read.
type Store interface {
	// client identifies a kind of client, as [Question.Client] does. A question is a request whose answer can be saved.
	Load(client string) Saved
	Save(client string, saved Saved)
	// IsEmpty reports whether no client has any answers.
	IsEmpty() bool
	// SaveQuestion remembers that a client on this machine asks a question, so that an apply can ask it beforehand.
	SaveQuestion(Question)
}

// Saved holds the answers that a server gave to one kind of client.
type Saved struct {
	FormatVersion int `json:"format_version"`
	// Answers is keyed by [Question.Key].
	Answers map[string]Answer `json:"answers"`
	// Confirmed is when the server last gave one of the answers.
	Confirmed time.Time `json:"confirmed"`
	// Doubt counts how many more starts must confirm the answers before they are used again.
	Doubt int `json:"doubt,omitempty"`
}

// Version returns the file's format version.
func (s Saved) Version() int { return s.FormatVersion }

// IsUsable reports whether the answers can stand in for the server.
func (s Saved) IsUsable() bool { return s.Doubt == 0 && time.Since(s.Confirmed) < maxAge }

// Reply returns the message with which the server answered a request like this one, or nil if there is none to use.
func Reply(store Store, question Question, request frame.Message) frame.Value {
	saved := store.Load(question.Client)
	answer, found := saved.Answers[question.Key()]
	if !found || !saved.IsUsable() {
		return nil
	}
	// Parse the reply, which gives nil if a damaged file has made it invalid JSON. The relay relies on valid JSON.
	reply, _ := frame.Parse(answer.Message(request))
	return reply
}

// Client holds the questions with which one kind of client opens a session.
type Client struct {
	FormatVersion int        `json:"format_version"`
	Questions     []Question `json:"questions"`
}

// Version returns the file's format version.
func (c Client) Version() int { return c.FormatVersion }
