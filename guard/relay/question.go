package relay

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"mcpm/guard/behaviour/gate"
	"mcpm/guard/frame"
	"mcpm/guard/inspect"
	"mcpm/guard/mcp"
	"mcpm/guard/relay/rule"
	"mcpm/spec/guarding"
	"mcpm/spec/printable"
)

// maxShownBytes is how many bytes of a call's arguments a question shows.
const maxShownBytes = 2000

// question describes a message for the user's approval. The digest leaves out _meta, which differs when a request is
// retried.
func (s *session) question(msg *message, findings []finding) Question {
	body := msg.Params
	if msg.isReply() {
		body = slices.Concat(msg.Result, msg.Error)
	}
	if body.Get("_meta") != nil {
		body = frame.Splice(body, body.Without(func(key, _ frame.Value) bool { return key.Is("_meta") }))
	}
	q := Question{Rules: rulesOf(findings), Summary: s.summaryForUser(msg)}
	q.Digest = digest(strings.Join(q.Rules, " "), msg.from.name, msg.method, msg.name, body.Canonical())
	if explanation := s.explainFlow(findings); explanation != "" {
		q.Summary += ". " + explanation
	}
	for _, f := range findings {
		if f.excerpt != "" {
			q.Excerpts = append(q.Excerpts,
				fmt.Sprintf("at %s: %s", s.sanitize(f.path, maxEventField), s.sanitize(f.excerpt, maxEventField)))
		}
	}
	return q
}

// summaryForUser describes a message for the user. It quotes only text that the client sent.
func (s *session) summaryForUser(msg *message) string {
	request := s.sanitize(strings.TrimSpace(msg.method+" "+msg.name), maxEventField)
	switch {
	case msg.isReply() && msg.from == s.server:
		return "the server's reply to " + request
	case msg.isReply():
		return "the client's reply to a request from the server"
	case msg.from == s.server && (msg.method == mcp.Elicit || msg.method == mcp.Sample):
		return "the server's request " + request
	case msg.from == s.server:
		return "a message from the server"
	case msg.method == mcp.CallTool || msg.method == mcp.GetPrompt:
		return request + " with " + s.sanitize(msg.Params.Get("arguments").Canonical(), maxShownBytes)
	}
	return request + " with " + s.sanitize(msg.Params.Canonical(), maxShownBytes)
}

// consentForm returns the parameters of an elicitation with no fields, which the user can only accept or decline.
// It contains no excerpt, because a client may show it to a model.
func (s *session) consentForm(msg *message, findings []finding) frame.Value {
	var text strings.Builder
	fmt.Fprintf(&text, "mcpm guard, for %s: allow %s?", printable.Line(s.Name), s.summaryForUser(msg))
	rules, matched := slices.Concat(rule.All(), inspect.Rules(), gate.Rules()), rulesOf(findings)
	for _, r := range slices.DeleteFunc(rules, func(r guarding.Rule) bool { return !slices.Contains(matched, r.ID) }) {
		fmt.Fprintf(&text, "\nThe message %s (%s).", r.Summary, r.ID)
	}
	for _, f := range findings {
		if strings.HasPrefix(f.rule, guarding.ConditionPrefix) {
			fmt.Fprintf(&text, "\nThe stack says: %s (%s).", strings.TrimSuffix(f.note, "."), f.rule)
		}
	}
	if explanation := s.explainFlow(findings); explanation != "" {
		text.WriteString("\n" + explanation)
	}
	return frame.NewObject(
		frame.Field("message", frame.NewString(text.String())),
		frame.Field("requestedSchema", frame.Value(`{"type":"object","properties":{}}`)),
	)
}

// digest hashes a list of strings unambiguously.
func digest(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(hash.Sum(nil))
}
