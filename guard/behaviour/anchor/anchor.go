// Package anchor keeps the first prompt of a client's session as hashed words,
// and of each later prompt only how like the first it is.
//
// Likeness of words says little about intent, so this is advice and stops nothing.
package anchor

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"
)

// Version is the version of the format of a stored [Book] or [Key].
const Version = 1

const (
	maxSessions = 100
	maxLater    = 200
	// minWords keeps "go on" and "looks good" from being an anchor, or drifting from one.
	minWords = 3
)

// Key is a machine's secret for hashing words.
type Key struct {
	FormatVersion int    `json:"format_version"`
	Secret        []byte `json:"secret"`
}

// Version returns the version of the format.
func (k Key) Version() int { return k.FormatVersion }

// Book holds a machine's sessions, the one that has been idle longest first.
type Book struct {
	FormatVersion int       `json:"format_version"`
	Sessions      []Session `json:"sessions"`
}

// Version returns the version of the format.
func (b Book) Version() int { return b.FormatVersion }

// Session is one conversation in a client.
type Session struct {
	// Origin is the checkout whose stack asked for the anchor.
	Origin string `json:"origin"`
	Client string `json:"client"`
	// ID is a digest of the client's own id, which can be of any length.
	ID     string    `json:"id"`
	Start  time.Time `json:"start"`
	Last   time.Time `json:"last"`
	Anchor Words     `json:"anchor"`
	// Later holds the likeness of the latest prompts to the anchor, in percent.
	Later []int `json:"later,omitempty"`
}

// Prompt is what a user has sent.
type Prompt struct {
	Origin, Client, Session, Text string
	Time                          time.Time
}

// Add makes a prompt its session's anchor, or measures it against that. It reports false if the prompt is too short
// for either.
func (b *Book) Add(key Key, prompt Prompt) bool {
	// Under a new key the old anchor matches nothing, so the session starts afresh.
	id := fmt.Sprintf("%.8x",
		sha256.Sum256(fmt.Appendf(nil, "%x %q %q %q", key.Secret, prompt.Origin, prompt.Client, prompt.Session)))
	words := hash(key.Secret, id, prompt.Text)
	if words.count() < minWords {
		return false
	}
	now := prompt.Time.UTC().Truncate(time.Second)
	session := Session{Origin: prompt.Origin, Client: prompt.Client, ID: id, Start: now, Anchor: words}
	if at := slices.IndexFunc(b.Sessions, func(s Session) bool { return s.ID == id }); at >= 0 {
		session = b.Sessions[at]
		session.Later = latest(append(session.Later, likeness(session.Anchor, words)), maxLater)
		b.Sessions = slices.Delete(b.Sessions, at, at+1)
	}
	session.Last = now
	b.FormatVersion, b.Sessions = Version, latest(append(b.Sessions, session), maxSessions)
	return true
}

func latest[T any](list []T, count int) []T { return list[max(0, len(list)-count):] }
