package relay

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mcpm/guard/events"
	"mcpm/spec/guarding"
	"mcpm/spec/printable"
)

const (
	// maxEvents is how many events a minute one rule may log with one action. The rest are logged as sums.
	maxEvents = 1000
	// maxField is how much of a peer's text an event holds in one field.
	maxField = 160
)

// sumDelay is how long events that are only counted wait for their sum to be logged.
const sumDelay = time.Second

// tally counts the events of one kind in one minute.
type tally struct {
	since time.Time
	count int
	// unlogged is how many of them are in no line of the log yet, and last is the latest.
	unlogged int
	last     events.Event
}

func (s *session) record(about subject, found finding, observed bool) {
	event := events.Event{
		Time: time.Now().UTC(), Server: s.Name, Rule: found.rule, Action: found.action, Observed: observed,
	}
	event.Note = strings.Trim(found.note+"; "+found.ruling, "; ")
	kind := fmt.Sprint(found.rule, found.action, observed, event.Approved())
	t := s.tallies[kind]
	if t == nil || time.Since(t.since) > time.Minute {
		s.reportTally(t)
		t = &tally{since: time.Now()}
		s.tallies[kind] = t
	}
	t.count++
	if t.count > maxEvents {
		if t.unlogged == 0 {
			s.after(sumDelay, func() { s.reportTally(t) })
		}
		t.unlogged, t.last = t.unlogged+1, event
		return
	}
	event.Method, event.Tool, event.Path = s.shown(about.method, maxField), s.shown(about.name, maxField), s.shown(found.path, maxField)
	s.Record(event)
	// A client's log is often read by a model, so this line holds no text of the server's either.
	if t.count == 1 && !observed && found.action.Stricter(guarding.Redact) && !s.log.full() {
		s.log.post(fmt.Appendf(nil, `mcpm guard: %s: %s (%s); see "mcpm guard events"`, printable.Line(s.Name),
			found.action, found.rule))
	}
}

func (s *session) reportTally(t *tally) {
	if t != nil && t.unlogged > 0 {
		s.Record(t.last.Sum(t.unlogged))
		t.unlogged = 0
	}
}

func (s *session) reportTallies() {
	for _, kind := range slices.Sorted(maps.Keys(s.tallies)) {
		s.reportTally(s.tallies[kind])
	}
}

// shown makes a peer's text fit to be kept and shown. It is cut only once it is redacted.
func (s *session) shown(text string, limit int) string {
	if text == "" {
		return ""
	}
	text = string(s.redacted([]byte(text)))
	if len(text) > limit {
		text = fmt.Sprintf("%s… (%d more bytes)", strings.ToValidUTF8(text[:limit], ""), len(text)-limit)
	}
	return printable.Line(text)
}

func (s *session) redacted(text []byte) []byte {
	text, _ = s.redactor().Redact(text)
	return text
}
