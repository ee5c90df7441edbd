package findings

import (
	"fmt"
	"strings"
	"time"

	"mcpm/guard/events"
	"mcpm/spec/guarding"
	"mcpm/spec/printable"
	"mcpm/spec/sorted"
)

const (
	// MaxEvents is how many events per minute are logged individually for one rule and action. The rest are logged as
	// counts.
	MaxEvents = 1000
	// MaxField is how many bytes of a peer's text an event holds in one field.
	MaxField = 160
)

// countDelay is how long events beyond MaxEvents are accumulated before their count is logged.
const countDelay = time.Second

// eventCounter counts the events of one rule and action during one minute.
type eventCounter struct {
	since time.Time
	count int
	// unlogged counts the events that are not in the log yet, and last is the latest of them.
	unlogged int
	last     events.Event
}

// Log logs a finding whose action was carried out.
func (r *Reporter) Log(about Subject, found Finding) { r.log(about, found, false) }

// log logs a finding. observed is true if its action was not carried out, because of observe mode or "mcpm guard
// pause".
func (r *Reporter) log(about Subject, found Finding, observed bool) {
	if r.Config.Unguarded {
		return
	}
	event := events.Event{
		Time: time.Now().UTC(), Server: r.Config.Name, Rule: found.Rule, Action: found.Action, Observed: observed,
	}
	event.Note = strings.Trim(found.Note+"; "+found.Ruling, "; ")
	kind := fmt.Sprint(found.Rule, found.Action, observed, event.Approved())
	if r.counters == nil {
		r.counters = map[string]*eventCounter{}
	}
	counter := r.counters[kind]
	if counter == nil || time.Since(counter.since) > time.Minute {
		r.flushCounter(counter)
		counter = &eventCounter{since: time.Now()}
		r.counters[kind] = counter
	}
	counter.count++
	if counter.count > MaxEvents {
		if counter.unlogged == 0 {
			r.After(countDelay, func() { r.flushCounter(counter) })
		}
		counter.unlogged, counter.last = counter.unlogged+1, event
		return
	}
	event.Method, event.Tool = r.Sanitize(about.Request, MaxField), r.Sanitize(about.Name, MaxField)
	event.Path = r.Sanitize(found.Path, MaxField)
	r.Config.Record(event)
	// Once a minute, tell the client's log that the rule has stopped something. Models often read that log, so the line
	// contains no text from the server.
	if counter.count == 1 && !observed && found.Action.Stricter(guarding.Redact) && !r.Stderr.Full() {
		r.Stderr.Queue(fmt.Appendf(nil, `mcpm guard: %s: %s (%s); see "mcpm guard events"`, printable.Line(r.Config.Name),
			found.Action, found.Rule))
	}
}

// flushCounter logs one summary for the events that a counter has kept back. counter may be nil.
func (r *Reporter) flushCounter(counter *eventCounter) {
	if counter != nil && counter.unlogged > 0 {
		r.Config.Record(counter.last.Summary(counter.unlogged))
		counter.unlogged = 0
	}
}

// Flush logs the events that have only been counted so far.
func (r *Reporter) Flush() {
	for _, kind := range sorted.Keys(r.counters) {
		r.flushCounter(r.counters[kind])
	}
}

// Sanitize redacts, truncates and escapes a peer's text so that it can be stored and shown. It redacts first,
// because a truncated secret would not be recognised.
func (r *Reporter) Sanitize(text string, limit int) string {
	if text == "" {
		return ""
	}
	text = string(r.RedactSecrets([]byte(text)))
	if len(text) > limit {
		text = fmt.Sprintf("%s… (%d more bytes)", strings.ToValidUTF8(text[:limit], ""), len(text)-limit)
	}
	return printable.Line(text)
}

// RedactSecrets removes the secrets from a peer's text.
func (r *Reporter) RedactSecrets(text []byte) []byte {
	text, _ = r.Redactor().Redact(text)
	return text
}
