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
	"mcpm/spec/guarding"
	"mcpm/spec/printable"
)

// maxShown is how much of a call's arguments a question shows.
const maxShown = 2000

func (s *session) question(p *passage, findings []finding) Question {
	body := p.Params
	if p.isReply() {
		body = slices.Concat(p.Result, p.Error)
	}
	if body.Get("_meta") != nil {
		body = frame.Splice(body, body.Without(func(key, _ frame.Value) bool { return key.Is("_meta") }))
	}
	q := Question{Rules: rulesOf(findings), Summary: s.summary(p)}
	q.Digest = digest(strings.Join(q.Rules, " "), p.from.name, p.method, p.name, canonical(body))
	for _, f := range findings {
		if f.excerpt != "" {
			q.Summary += fmt.Sprintf("; at %s: %s", s.shown(f.path, maxField), s.shown(f.excerpt, maxField))
		}
	}
	return q
}

// summary quotes only what the client has sent.
func (s *session) summary(p *passage) string {
	what := s.shown(strings.TrimSpace(p.method+" "+p.name), maxField)
	switch {
	case p.isReply() && p.from == s.server:
		return "the server's reply to " + what
	case p.isReply():
		return "the client's reply to a request of the server's"
	case p.from == s.server && (p.method == elicit || p.method == sample):
		return "the server's request " + what
	case p.from == s.server:
		return "a message from the server"
	case p.method == callTool || p.method == getPrompt:
		return what + " with " + s.shown(canonical(p.Params.Get("arguments")), maxShown)
	}
	return what + " with " + s.shown(canonical(p.Params), maxShown)
}

// form is the parameters of an elicitation that has only its two buttons. A
// client may show it to a model, so it holds no excerpt.
func (s *session) form(p *passage, findings []finding) frame.Value {
	var text strings.Builder
	fmt.Fprintf(&text, "mcpm guard, for %s: allow %s?", printable.Line(s.Name), s.summary(p))
	rules, fired := slices.Concat(Rules(), inspect.Rules(), gate.Rules()), rulesOf(findings)
	for _, r := range slices.DeleteFunc(rules, func(r guarding.Rule) bool { return !slices.Contains(fired, r.ID) }) {
		fmt.Fprintf(&text, "\nThe message %s (%s).", r.Summary, r.ID)
	}
	for _, f := range findings {
		if strings.HasPrefix(f.rule, guarding.ConditionPrefix) {
			fmt.Fprintf(&text, "\nThe stack says: %s (%s).", strings.TrimSuffix(f.note, "."), f.rule)
		}
	}
	return object(member{"message", quoted(text.String())}, member{
		"requestedSchema", []byte(`{"type":"object","properties":{}}`),
	})
}

// canonical is the same for values that differ only in space, escapes and the order of keys.
func canonical(v frame.Value) string {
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
