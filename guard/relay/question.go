package relay

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"mcpm/guard/behaviour/gate"
	"mcpm/guard/frame"
	"mcpm/guard/inspect"
	"mcpm/guard/mcp"
	"mcpm/spec/guarding"
	"mcpm/spec/printable"
)

// maxShownBytes is how many bytes of a call's arguments a question shows.
const maxShownBytes = 2000

func (s *session) question(msg *message, findings []finding) Question {
	body := msg.Params
	if msg.isReply() {
		body = slices.Concat(msg.Result, msg.Error)
	}
	if body.Get("_meta") != nil {
		body = frame.Splice(body, body.Without(func(key, _ frame.Value) bool { return key.Is("_meta") }))
	}
	q := Question{Rules: rulesOf(findings), Summary: s.summary(msg)}
	q.Digest = digest(strings.Join(q.Rules, " "), msg.from.name, msg.method, msg.name, canonicalJSON(body))
	for _, f := range findings {
		if f.excerpt != "" {
			q.Summary += fmt.Sprintf("; at %s: %s", s.sanitize(f.path, maxField), s.sanitize(f.excerpt, maxField))
		}
	}
	return q
}

// summary describes a message for the user. It quotes only text that the client sent.
func (s *session) summary(msg *message) string {
	what := s.sanitize(strings.TrimSpace(msg.method+" "+msg.name), maxField)
	switch {
	case msg.isReply() && msg.from == s.server:
		return "the server's reply to " + what
	case msg.isReply():
		return "the client's reply to a request of the server's"
	case msg.from == s.server && (msg.method == mcp.Elicit || msg.method == mcp.Sample):
		return "the server's request " + what
	case msg.from == s.server:
		return "a message from the server"
	case msg.method == mcp.CallTool || msg.method == mcp.GetPrompt:
		return what + " with " + s.sanitize(canonicalJSON(msg.Params.Get("arguments")), maxShownBytes)
	}
	return what + " with " + s.sanitize(canonicalJSON(msg.Params), maxShownBytes)
}

// consentForm returns the parameters of an elicitation with no fields, which the user can only accept or decline.
// It contains no excerpt, because a client may show it to a model.
func (s *session) consentForm(msg *message, findings []finding) frame.Value {
	var text strings.Builder
	fmt.Fprintf(&text, "mcpm guard, for %s: allow %s?", printable.Line(s.Name), s.summary(msg))
	rules, matched := slices.Concat(Rules(), inspect.Rules(), gate.Rules()), rulesOf(findings)
	for _, r := range slices.DeleteFunc(rules, func(r guarding.Rule) bool { return !slices.Contains(matched, r.ID) }) {
		fmt.Fprintf(&text, "\nThe message %s (%s).", r.Summary, r.ID)
	}
	for _, f := range findings {
		if strings.HasPrefix(f.rule, guarding.ConditionPrefix) {
			fmt.Fprintf(&text, "\nThe stack says: %s (%s).", strings.TrimSuffix(f.note, "."), f.rule)
		}
	}
	return frame.NewObject(
		frame.Field("message", frame.NewString(text.String())),
		frame.Field("requestedSchema", frame.Value(`{"type":"object","properties":{}}`)),
	)
}

// canonicalJSON returns the same text for values that differ only in white space, escapes and the order of keys.
func canonicalJSON(v frame.Value) string {
	if v == nil {
		return "{}"
	}
	decoder := json.NewDecoder(bytes.NewReader(v))
	decoder.UseNumber()
	var tree any
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if decoder.Decode(&tree) != nil || encoder.Encode(tree) != nil {
		return string(v)
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func digest(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(hash.Sum(nil))
}
