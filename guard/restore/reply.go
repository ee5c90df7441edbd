package restore

import (
	"bytes"
	"strings"

	"mcpm/guard/frame"
	"mcpm/guard/inspect"
	"mcpm/guard/inspect/leaks"
	"mcpm/guard/marker"
)

// Request holds the details of a call that are needed to redact its reply. Use the zero value for other messages.
type Request struct {
	// read identifies the file whose contents the reply will show.
	read fileID
	// restored holds the values that were restored in the call, which the reply may repeat.
	restored []string
}

// Redaction tracks the values that are redacted from one server message. It implements [inspect.RedactionMemory].
type Redaction struct {
	memory  *Memory
	request Request
	failed  bool
	// values is keyed by marker.
	values map[string]redactedValue
	// issuedCount and otherCount count the markers that have been examined: those that the guard put in this message, and
	// all others.
	issuedCount, otherCount int
}

type redactedValue struct{ rule, value string }

// BeginRedaction starts tracking a message. failed is true if the message reports an error.
func (m *Memory) BeginRedaction(request Request, failed bool) *Redaction {
	return &Redaction{memory: m, request: request, failed: failed}
}

// Marker returns the marker for a value.
func (r *Redaction) Marker(rule string, value []byte) string {
	text := r.memory.issuer.MarkerFor(rule, value)
	if r.values == nil {
		r.values = map[string]redactedValue{}
	}
	if len(value) <= maxValue {
		r.values[text] = redactedValue{rule, string(value)}
	}
	return text
}

// Find calls found for each occurrence in text of a credential that was redacted earlier.
func (r *Redaction) Find(text []byte, found func(start, end int)) {
	r.memory.credentials.find(text, found)
	for _, value := range r.request.restored {
		// An ordinary word is redacted only from an error, because an error may quote the call's arguments.
		if !r.failed && leaks.IsOrdinary(value) {
			continue
		}
		for offset := 0; ; offset += len(value) {
			next := bytes.Index(text[offset:], []byte(value))
			if next < 0 {
				break
			}
			offset += next
			found(offset, offset+len(value))
		}
	}
}

// Commit remembers the redactions once the message is sent to the client. result is the redacted result, if there
// is one.
func (r *Redaction) Commit(result frame.Value) {
	if len(r.memory.issued) > maxCredentials {
		clear(r.memory.issued)
	}
	for text, found := range r.values {
		r.memory.issued[text] = true
		if found.rule == inspect.CredentialRule {
			r.memory.credentials.add(found.value)
		}
	}
	// An error's text is not the file's contents.
	if r.request.read != (fileID{}) && !r.failed && marker.MayContain(result) {
		r.recordSites(result, 0)
		r.memory.keepResult(r.request.read, result)
	}
}

// maxDepth is how many layers of JSON inside a string are decoded.
const maxDepth = 2

// recordSites remembers where each marker in a result is. depth is how many layers of JSON have been decoded.
func (r *Redaction) recordSites(value frame.Value, depth int) {
	value.Walk(func(path frame.Path, quoted frame.Value, isKey bool) bool {
		if isKey || !marker.MayContain(quoted) {
			return true
		}
		text := quoted.Text()
		r.recordSitesInText(keyOf(path), text, depth)
		// Some servers wrap a file in JSON, and the model writes it back unwrapped.
		if inner := jsonIn(text); inner != nil && depth < maxDepth {
			r.recordSites(inner, depth+1)
		}
		return true
	})
}

// jsonIn parses a text that is a JSON object or array. For any other text it returns nil.
func jsonIn(text string) frame.Value {
	text = strings.TrimSpace(text)
	if text == "" || !strings.ContainsAny(text[:1], "{[") {
		return nil
	}
	inner, err := frame.Parse([]byte(text))
	if err != nil {
		return nil
	}
	return inner
}

// recordSitesInText remembers the site of each marker in one string of a result.
func (r *Redaction) recordSitesInText(key, text string, depth int) {
	counts := map[[2]string]int{}
	for _, found := range marker.Find(text) {
		markerText := text[found.Start:found.End]
		hidden, isIssued := r.values[markerText]
		if !r.withinLimit(isIssued) {
			continue
		}
		s := site{surroundings: surroundingsOf(key, text, found), value: markerText, depth: depth}
		if isIssued {
			value, ok := unescape(hidden.value, depth)
			if !ok {
				continue
			}
			s.value = value
		}
		s.shape = s.surroundings.shape(s.value)
		counts[[2]string{markerText, s.shape}]++
		s.count = counts[[2]string{markerText, s.shape}]
		r.memory.remember(r.request.read, markerText, s)
	}
}

// withinLimit counts a marker, and reports whether it may still be recorded. This limits the work done on one result. A
// marker that is not recorded is refused if it is written back. issued is true if the guard put the marker into this
// message.
func (r *Redaction) withinLimit(issued bool) bool {
	const maxIssued, maxOthers = 4096, 512
	if issued {
		r.issuedCount++
		return r.issuedCount <= maxIssued
	}
	r.otherCount++
	return r.otherCount <= maxOthers
}

// unescape decodes the contents of a JSON string the given number of times.
func unescape(text string, times int) (string, bool) {
	for range times {
		quoted, err := frame.Parse([]byte(`"` + text + `"`))
		if err != nil {
			return "", false
		}
		text = quoted.Text()
	}
	return text, true
}
