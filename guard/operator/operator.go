// Package operator is how a person at a terminal overrules the guards of a
// machine: by a pause, or by approving one message that was refused.
package operator

import (
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"mcpm/guard/relay"
)

// DeskVersion is the version of the format of a stored [Approvals].
const DeskVersion = 1

const (
	// Patience is how long a question stays open, and an approval good.
	Patience = 15 * time.Minute
	// LongestPause keeps a pause from being forgotten.
	LongestPause = 24 * time.Hour
	maxQuestions = 100
	codeLength   = 8
)

// Approvals holds the pauses and questions of a machine.
type Approvals struct {
	FormatVersion int        `json:"format_version"`
	Pauses        []Pause    `json:"pauses,omitempty"`
	Questions     []Question `json:"questions,omitempty"`
}

// Version returns the version of the format.
func (d Approvals) Version() int { return d.FormatVersion }

// Pause makes guards only observe.
type Pause struct {
	// Server is empty for every server.
	Server string    `json:"server,omitempty"`
	Until  time.Time `json:"until"`
}

// Question is a message that waits for approval.
type Question struct {
	Code string `json:"code"`
	// Origin is the checkout that Server belongs to, if it has one.
	Origin   string    `json:"origin,omitempty"`
	Server   string    `json:"server"`
	Digest   string    `json:"digest"`
	Rules    []string  `json:"rules"`
	Summary  string    `json:"summary"`
	Until    time.Time `json:"until"`
	Approved bool      `json:"approved,omitempty"`
}

// At returns the desk without what has run out.
func (d Approvals) At(now time.Time) Approvals {
	return Approvals{
		FormatVersion: DeskVersion,
		Pauses:        slices.DeleteFunc(slices.Clone(d.Pauses), func(p Pause) bool { return !now.Before(p.Until) }),
		Questions:     slices.DeleteFunc(slices.Clone(d.Questions), func(q Question) bool { return !now.Before(q.Until) }),
	}
}

// PausedUntil returns when a server's guard acts again; zero if it does now.
func (d Approvals) PausedUntil(server string) (until time.Time) {
	for _, pause := range d.Pauses {
		if (pause.Server == "" || pause.Server == server) && pause.Until.After(until) {
			until = pause.Until
		}
	}
	return until
}

// Store keeps a [Approvals] for all the processes of a machine.
type Store interface {
	Load() (Approvals, error)
	// Update calls change under a lock, and saves the result if it says so.
	Update(change func(*Approvals) bool) error
}

// SetPause replaces the pause of one server, or with no name all pauses. A length of zero only ends them.
func SetPause(store Store, server string, length time.Duration) error {
	return store.Update(func(desk *Approvals) bool {
		now := time.Now()
		desk.Pauses = slices.DeleteFunc(desk.Pauses, func(p Pause) bool { return server == "" || p.Server == server })
		desk.Pauses = append(desk.Pauses, Pause{Server: server, Until: now.Add(length)})
		*desk = desk.At(now)
		return true
	})
}

// Approve lets the message of a question through once.
func Approve(store Store, code string) error {
	return store.Update(func(desk *Approvals) bool {
		at := slices.IndexFunc(desk.Questions, func(q Question) bool { return q.Code == code })
		if at >= 0 {
			desk.Questions[at].Approved, desk.Questions[at].Until = true, time.Now().Add(Patience)
		}
		return at >= 0
	})
}

// ApprovalClient is one relay's line to the desk. What cannot be read pauses and approves nothing.
type ApprovalClient struct {
	Store          Store
	Origin, Server string
	Failed         func(error)
}

// Paused reports whether the user has paused this server's guard.
func (l ApprovalClient) Paused() bool {
	desk, err := l.Store.Load()
	return err == nil && !desk.At(time.Now()).PausedUntil(l.Server).IsZero()
}

// Approved uses up the user's approval of a message, or else leaves the question open under a code.
func (l ApprovalClient) Approved(asked relay.Question) (ok bool, code string) {
	err := l.Store.Update(func(desk *Approvals) bool {
		now := time.Now()
		*desk = desk.At(now)
		at := slices.IndexFunc(desk.Questions, func(q Question) bool {
			return q.Origin == l.Origin && q.Server == l.Server && q.Digest == asked.Digest
		})
		if at < 0 {
			code = strings.ToLower(rand.Text()[:codeLength])
			desk.Questions = append(desk.Questions[max(0, len(desk.Questions)+1-maxQuestions):], Question{
				Code: code, Origin: l.Origin, Server: l.Server, Digest: asked.Digest, Rules: asked.Rules,
				Summary: asked.Summary, Until: now.Add(Patience),
			})
			return true
		}
		ok, code = desk.Questions[at].Approved, desk.Questions[at].Code
		if ok {
			desk.Questions = slices.Delete(desk.Questions, at, at+1)
		}
		return ok
	})
	if err != nil {
		l.Failed(err)
	}
	return ok && err == nil, code
}
