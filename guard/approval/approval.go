// Package approval lets a person at a terminal overrule the guards on a machine, either by pausing them or by
// approving one message that they refused.
package approval

import (
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"mcpm/guard/relay"
)

// FormatVersion is the version of the file that stores [State].
const FormatVersion = 1

const (
	// Lifetime is how long a question stays open, and how long an approval stays valid.
	Lifetime = 15 * time.Minute
	// LongestPause limits a pause, so that a forgotten pause does not leave the guards off.
	LongestPause = 24 * time.Hour
	// maxQuestions limits the open questions. The oldest question is dropped to make room for a new one.
	maxQuestions = 100
	codeLength   = 8
)

// State holds a machine's pauses and open questions.
type State struct {
	FormatVersion int        `json:"format_version"`
	Pauses        []Pause    `json:"pauses,omitempty"`
	Questions     []Question `json:"questions,omitempty"`
}

// Version returns the file's format version.
func (s State) Version() int { return s.FormatVersion }

// Pause is a period in which guards log their findings but do not act on them.
type Pause struct {
	// Server is empty if the pause covers every server.
	Server string    `json:"server,omitempty"`
	Until  time.Time `json:"until"`
}

// Question is a refused message that the user may approve.
type Question struct {
	// Code is the short code that the user passes to "mcpm guard accept".
	Code string `json:"code"`
	// Origin is the root of the checkout that Server belongs to. It is empty for a server without a stack.
	Origin string `json:"origin,omitempty"`
	Server string `json:"server"`
	// Digest identifies the message, Rules holds the ids of the rules that it matched, and Summary describes it to the
	// user, as in [relay.Question].
	Digest  string   `json:"digest"`
	Rules   []string `json:"rules"`
	Summary string   `json:"summary"`
	// Excerpts holds the question's excerpts, one on each line, encrypted.
	Excerpts []byte    `json:"excerpts,omitempty"`
	Until    time.Time `json:"until"`
	Approved bool      `json:"approved,omitempty"`
}

// Unexpired returns a copy without the pauses and questions that have expired by now.
func (s State) Unexpired(now time.Time) State {
	return State{
		FormatVersion: FormatVersion,
		Pauses:        slices.DeleteFunc(slices.Clone(s.Pauses), func(p Pause) bool { return !now.Before(p.Until) }),
		Questions:     slices.DeleteFunc(slices.Clone(s.Questions), func(q Question) bool { return !now.Before(q.Until) }),
	}
}

// PausedUntil returns when the pause of a server's guard ends, or the zero time if the guard is not paused.
func (s State) PausedUntil(server string) (until time.Time) {
	for _, pause := range s.Pauses {
		if (pause.Server == "" || pause.Server == server) && pause.Until.After(until) {
			until = pause.Until
		}
	}
	return until
}

// Store shares the [State] between all mcpm processes on a machine.
type Store interface {
	Load() (State, error)
	// Update calls change under a file lock, and saves the result if change returns true.
	Update(change func(*State) bool) error
}

// SetPause pauses the guard of one server, or every guard if server is empty. It replaces any earlier pause of the same
// guards, so a length of zero resumes them.
func SetPause(store Store, server string, length time.Duration) error {
	return store.Update(func(approvals *State) bool {
		now := time.Now()
		approvals.Pauses = slices.DeleteFunc(approvals.Pauses, func(p Pause) bool {
			return server == "" || p.Server == server
		})
		approvals.Pauses = append(approvals.Pauses, Pause{Server: server, Until: now.Add(length)})
		*approvals = approvals.Unexpired(now)
		return true
	})
}

// Approve allows the message with the given code to pass once.
func Approve(store Store, code string) error {
	return store.Update(func(approvals *State) bool {
		index := slices.IndexFunc(approvals.Questions, func(q Question) bool { return q.Code == code })
		if index >= 0 {
			approvals.Questions[index].Approved, approvals.Questions[index].Until = true, time.Now().Add(Lifetime)
		}
		return index >= 0
	})
}

// Client reads pauses and approvals for one relay. If the store cannot be read, nothing is paused or approved.
type Client struct {
	Store Store
	// Origin and Server identify the relay's server, as in [Question].
	Origin, Server string
	// Encrypt is needed only for questions that have excerpts.
	Encrypt func([]byte) ([]byte, error)
	// OnError is called if the store cannot be updated.
	OnError func(error)
}

// Paused reports whether the user has paused this server's guard.
func (c Client) Paused() bool {
	approvals, err := c.Store.Load()
	return err == nil && !approvals.Unexpired(time.Now()).PausedUntil(c.Server).IsZero()
}

// TakeApproval reports whether the user has approved the message, and uses up the approval. Otherwise it stores the
// question, and returns the code with which the user can approve it.
func (c Client) TakeApproval(question relay.Question) (ok bool, code string) {
	err := c.Store.Update(func(approvals *State) bool {
		now := time.Now()
		*approvals = approvals.Unexpired(now)
		index := slices.IndexFunc(approvals.Questions, func(q Question) bool {
			return q.Origin == c.Origin && q.Server == c.Server && q.Digest == question.Digest
		})
		if index < 0 {
			code = strings.ToLower(rand.Text()[:codeLength])
			approvals.Questions = append(approvals.Questions[max(0, len(approvals.Questions)+1-maxQuestions):], Question{
				Code: code, Origin: c.Origin, Server: c.Server, Digest: question.Digest, Rules: question.Rules,
				Summary: question.Summary, Excerpts: c.encrypted(question.Excerpts), Until: now.Add(Lifetime),
			})
			return true
		}
		ok, code = approvals.Questions[index].Approved, approvals.Questions[index].Code
		if ok {
			approvals.Questions = slices.Delete(approvals.Questions, index, index+1)
		}
		return ok
	})
	if err != nil {
		c.OnError(err)
	}
	return ok && err == nil, code
}

// encrypted returns the value for [Question.Excerpts], or nil if there are no excerpts or they cannot be encrypted.
func (c Client) encrypted(excerpts []string) []byte {
	if len(excerpts) == 0 || c.Encrypt == nil {
		return nil
	}
	data, err := c.Encrypt([]byte(strings.Join(excerpts, "\n")))
	if err != nil {
		c.OnError(err)
	}
	return data
}
