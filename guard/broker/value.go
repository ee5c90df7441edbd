package broker

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode"

	"mcpm/guard/broker/mask"
	"mcpm/spec/remedy"
)

const (
	// maxAge is how long a value is used if its source cannot tell when it changes.
	maxAge = 15 * time.Minute
	// maxPause is the longest wait between two fetches that a host's refusals cause. A fetch may ask the user to unlock
	// a password manager, and a server can provoke refusals at will.
	maxPause = time.Minute
)

// heldSecret is a secret whose value is fetched again when it may have changed.
type heldSecret struct {
	Secret
	placeholder string
	// forms holds the spellings that are hidden in replies, for each of the secret's last few values, oldest first.
	// [Broker.maskMutex] protects it.
	forms []*mask.Forms
	// onValue is called before a new value is first used.
	onValue func(*heldSecret, string)

	// mutex protects the fields below.
	mutex     sync.Mutex
	current   string
	fetchedAt time.Time
	// isOutdated is true from a change at the source until the new value has been fetched.
	isOutdated bool
	// pause is the least time between a fetch and the next one that a host's refusal causes. It grows while the refusals
	// go on.
	pause time.Duration
}

// CheckValue rejects a value that cannot travel in a header, or be masked in a reply.
func CheckValue(value string) error {
	var problem string
	switch {
	case strings.ContainsFunc(value, unicode.IsControl):
		problem = "its value has several lines or a control character, which no header can carry"
	case strings.Contains(value, "://"), strings.HasPrefix(value, "{"):
		problem = "its value is a URL or JSON, which a server takes apart instead of sending it in a header"
	case len(value) < mask.MinLength:
		problem = fmt.Sprintf("its value is shorter than %d characters, and so cannot be masked in a reply", mask.MinLength)
	default:
		return nil
	}
	return remedy.With(errors.New(problem), "Make the secret hold only the token, or remove its hosts and apply")
}

func (s *heldSecret) set(value string) {
	if value != s.current {
		s.onValue(s, value)
	}
	s.current, s.fetchedAt, s.isOutdated = value, time.Now(), false
}

// fetch leaves the old value in place if it fails. The caller must hold the mutex.
func (s *heldSecret) fetch(ctx context.Context) error {
	value, err := s.Fetch(ctx)
	if err == nil {
		err = CheckValue(value)
	}
	if s.fetchedAt = time.Now(); err == nil {
		s.set(value)
	}
	return err
}

// value returns the value to send now.
func (s *heldSecret) value(ctx context.Context) (string, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch {
	case s.HasChanged == nil && time.Since(s.fetchedAt) > maxAge:
		_ = s.fetch(ctx) // The old value may still be good. If it is not, the host's refusal causes another fetch.
	// After a change at the source, the old value is never sent again, even if the fetch fails.
	case s.HasChanged != nil && s.HasChanged() || s.isOutdated:
		s.isOutdated = true
		if err := s.fetch(ctx); err != nil {
			return "", err
		}
	}
	return s.current, nil
}

// replace fetches the secret again after a host has refused its value, and reports whether the value has changed.
func (s *heldSecret) replace(ctx context.Context, refused string) (replaced bool, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if age := time.Since(s.fetchedAt); s.current == refused && age >= s.pause {
		s.pause = min(2*s.pause+time.Second, maxPause)
		if age > 2*maxPause {
			s.pause = time.Second // The earlier refusals have stopped, so this one starts a new series.
		}
		err = s.fetch(ctx)
	}
	return s.current != refused, err
}
