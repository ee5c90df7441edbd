package restore

import (
	"bytes"
	"strings"

	"mcpm/guard/frame"
	"mcpm/guard/inspect"
	"mcpm/guard/inspect/leaks"
	"mcpm/guard/marker"
)

// Request is what is kept of a call until its reply has come. The zero value is that of any other message.
type Request struct {
	// read is the place that the reply shows.
	read place
	// restored has the values that the server was given back, and may repeat.
	restored []string
}

// Hiding is the redaction of one message from the server. It is an [inspect.Keeper].
type Hiding struct {
	memory  *Memory
	request Request
	failed  bool
	// values is by marker.
	values map[string]hidden
	// issued and others count the markers whose sites have been looked at.
	issued, others int
}

type hidden struct{ rule, value string }

// Hide begins the redaction of a message; failed says that it reports an error.
func (m *Memory) Hide(request Request, failed bool) *Hiding {
	return &Hiding{memory: m, request: request, failed: failed}
}

// Marker returns the marker for a value.
func (h *Hiding) Marker(rule string, value []byte) string {
	text := h.memory.issuer.For(rule, value)
	if h.values == nil {
		h.values = map[string]hidden{}
	}
	if len(value) <= maxValue {
		h.values[text] = hidden{rule, string(value)}
	}
	return text
}

// Find calls found wherever a text repeats a credential that was hidden before.
func (h *Hiding) Find(text []byte, found func(start, end int)) {
	h.memory.seen.find(text, found)
	for _, value := range h.request.restored {
		// An error may quote the call, with the value in whatever surroundings the model chose.
		if !h.failed && leaks.IsOrdinary(value) {
			continue
		}
		for at := 0; ; at += len(value) {
			next := bytes.Index(text[at:], []byte(value))
			if next < 0 {
				break
			}
			at += next
			found(at, at+len(value))
		}
	}
}

// Shown notes the result that the client is given, if the message has one.
func (h *Hiding) Shown(result frame.Value) {
	if len(h.memory.issued) > maxCredentials {
		clear(h.memory.issued)
	}
	for text, found := range h.values {
		h.memory.issued[text] = true
		if found.rule == inspect.CredentialRule {
			h.memory.seen.add(found.value)
		}
	}
	// What an error quotes is not what the place holds.
	if h.request.read != (place{}) && !h.failed && marker.MayHold(result) {
		h.learn(result, 0)
		h.memory.keep(h.request.read, result)
	}
}

// maxDepth is how many layers of JSON inside a string are read.
const maxDepth = 2

func (h *Hiding) learn(value frame.Value, depth int) {
	value.Walk(func(path frame.Path, quoted frame.Value, isKey bool) bool {
		if isKey || !marker.MayHold(quoted) {
			return true
		}
		text := quoted.Text()
		h.learnText(keyOf(path), text, depth)
		// Some servers wrap a file in JSON, and the model writes it back without the wrapping.
		if inner := jsonIn(text); inner != nil && depth < maxDepth {
			h.learn(inner, depth+1)
		}
		return true
	})
}

// jsonIn returns the object or array that a text is, or nil.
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

func (h *Hiding) learnText(key, text string, depth int) {
	counts := map[[2]string]int{}
	for _, found := range marker.Find(text) {
		written := text[found.Start:found.End]
		issued, ok := h.values[written]
		if !h.affords(ok) {
			continue
		}
		s := site{surroundings: around(key, text, found), value: written, depth: depth}
		if ok {
			s.value, ok = unescape(issued.value, depth)
			if !ok {
				continue
			}
		}
		s.shape = s.surroundings.shape(s.value)
		counts[[2]string{written, s.shape}]++
		s.count = counts[[2]string{written, s.shape}]
		h.memory.remember(h.request.read, written, s)
	}
}

// affords bounds the work on one result. A marker that is left out is refused when it is written back.
func (h *Hiding) affords(issued bool) bool {
	const maxIssued, maxOthers = 4096, 512
	if issued {
		h.issued++
		return h.issued <= maxIssued
	}
	h.others++
	return h.others <= maxOthers
}

// unescape reads a part of a JSON string so many times.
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
