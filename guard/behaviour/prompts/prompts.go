// Package prompts measures how far a session's prompts drift from its first prompt, which is called its anchor. It
// stores the anchor only as hashed words, and each later prompt only as a similarity score.
//
// Similar words say little about intent, so the result is advice and never blocks anything.
package prompts

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"
)

// Version is the version of the files that store a [History] and a [Key].
const Version = 1

const (
	maxSessions = 100
	maxScores   = 200
	// minWords is the fewest words that a prompt needs to count, so that "go on" and "looks good" are ignored.
	minWords = 3
)

// Key is a machine's secret for hashing words.
type Key struct {
	FormatVersion int    `json:"format_version"`
	Secret        []byte `json:"secret"`
}

// Version returns the file's format version.
func (k Key) Version() int { return k.FormatVersion }

// History holds a machine's sessions, ordered by their last prompt.
type History struct {
	FormatVersion int       `json:"format_version"`
	Sessions      []Session `json:"sessions"`
}

// Version returns the file's format version.
func (h History) Version() int { return h.FormatVersion }

// Session is one conversation in a client.
type Session struct {
	// Origin is the checkout whose stack installed the prompt hook.
	Origin string `json:"origin"`
	Client string `json:"client"`
	// ID is a hash of the client's own session id, which can be of any length.
	ID     string    `json:"id"`
	Start  time.Time `json:"start"`
	Last   time.Time `json:"last"`
	Anchor Words     `json:"anchor"`
	// Later holds the similarity of each recent prompt to the anchor, in percent.
	Later []int `json:"later,omitempty"`
}

// Prompt is a message that a user sent.
type Prompt struct {
	Origin, Client, Session, Text string
	Time                          time.Time
}

// Add stores a session's first prompt as its anchor, and scores a later prompt against the anchor. It returns false
// if the prompt is too short to count.
func (h *History) Add(key Key, prompt Prompt) bool {
	// Include the key in the id, so that a new key starts a new session. The old anchor would match nothing.
	id := fmt.Sprintf("%.8x",
		sha256.Sum256(fmt.Appendf(nil, "%x %q %q %q", key.Secret, prompt.Origin, prompt.Client, prompt.Session)))
	words := hashWords(key.Secret, id, prompt.Text)
	if words.count() < minWords {
		return false
	}
	now := prompt.Time.UTC().Truncate(time.Second)
	session := Session{Origin: prompt.Origin, Client: prompt.Client, ID: id, Start: now, Anchor: words}
	if index := slices.IndexFunc(h.Sessions, func(s Session) bool { return s.ID == id }); index >= 0 {
		session = h.Sessions[index]
		session.Later = lastN(append(session.Later, similarity(session.Anchor, words)), maxScores)
		h.Sessions = slices.Delete(h.Sessions, index, index+1)
	}
	session.Last = now
	h.FormatVersion, h.Sessions = Version, lastN(append(h.Sessions, session), maxSessions)
	return true
}

func lastN[T any](list []T, count int) []T { return list[max(0, len(list)-count):] }
