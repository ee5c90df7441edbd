package relay

import (
	"fmt"
	"strings"
	"time"

	"mcpm/guard/events"
	"mcpm/guard/inspect"
	"mcpm/guard/relay/serverlog"
	"mcpm/spec/guarding"
	"mcpm/spec/printable"
	"mcpm/spec/sorted"
)

const (
	// maxEvents is how many events per minute are logged individually for one rule and action. The rest are logged as
	// counts.
	maxEvents = 1000
	// maxEventField is how many bytes of a peer's text an event holds in one field.
	maxEventField = 160
)

// countDelay is how long events beyond maxEvents are accumulated before their count is logged.
const countDelay = time.Second

// eventCounter counts the events of one rule and action during one minute.
type eventCounter struct {
	since time.Time
	count int
	// unlogged counts the events that are not in the log yet, and last is the latest of them.
	unlogged int
	last     events.Event
}

// logEvent logs a finding. observed is true if its action was not carried out, because of observe mode or a pause.
func (s *session) logEvent(about subject, found finding, observed bool) {
	if s.Unguarded {
		return
	}
	event := events.Event{
		Time: time.Now().UTC(), Server: s.Name, Rule: found.rule, Action: found.action, Observed: observed,
	}
	event.Note = strings.Trim(found.note+"; "+found.ruling, "; ")
	kind := fmt.Sprint(found.rule, found.action, observed, event.Approved())
	counter := s.eventCounters[kind]
	if counter == nil || time.Since(counter.since) > time.Minute {
		s.flushCounter(counter)
		counter = &eventCounter{since: time.Now()}
		s.eventCounters[kind] = counter
	}
	counter.count++
	if counter.count > maxEvents {
		if counter.unlogged == 0 {
			s.after(countDelay, func() { s.flushCounter(counter) })
		}
		counter.unlogged, counter.last = counter.unlogged+1, event
		return
	}
	event.Method, event.Tool = s.sanitize(about.method, maxEventField), s.sanitize(about.name, maxEventField)
	event.Path = s.sanitize(found.path, maxEventField)
	s.Record(event)
	// Models often read a client's log, so this line contains no text from the server.
	if counter.count == 1 && !observed && found.action.Stricter(guarding.Redact) && !s.log.Full() {
		s.log.Queue(fmt.Appendf(nil, `mcpm guard: %s: %s (%s); see "mcpm guard events"`, printable.Line(s.Name),
			found.action, found.rule))
	}
}

func (s *session) flushCounter(counter *eventCounter) {
	if counter != nil && counter.unlogged > 0 {
		s.Record(counter.last.Summary(counter.unlogged))
		counter.unlogged = 0
	}
}

func (s *session) flushCounters() {
	for _, kind := range sorted.Keys(s.eventCounters) {
		s.flushCounter(s.eventCounters[kind])
	}
}

// sanitize redacts, truncates and escapes a peer's text so that it can be stored and shown. It redacts first,
// because a truncated secret would not be recognised.
func (s *session) sanitize(text string, limit int) string {
	if text == "" {
		return ""
	}
	text = string(s.redactSecrets([]byte(text)))
	if len(text) > limit {
		text = fmt.Sprintf("%s… (%d more bytes)", strings.ToValidUTF8(text[:limit], ""), len(text)-limit)
	}
	return printable.Line(text)
}

func (s *session) redactSecrets(text []byte) []byte {
	text, _ = s.redactor().Redact(text)
	return text
}

// newLogWriter returns a writer for the server's free text, which logs an event for each secret that it redacts.
func (s *session) newLogWriter() *serverlog.Writer {
	return &serverlog.Writer{
		Log: s.log, Verbatim: s.Unguarded, Redactor: s.redactor, Secrets: s.Secrets, OnLeak: s.logLeaks,
		OnLines: s.OnLogLines,
	}
}

func (s *session) logLeaks(findings []inspect.Finding) {
	s.locked(func() {
		for _, f := range findings {
			s.logEvent(subject{}, finding{rule: f.Rule, action: f.Action, note: "in the server's log"}, false)
		}
	})
}
