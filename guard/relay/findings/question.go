package findings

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
	"mcpm/guard/relay/setup"
	"mcpm/spec/guarding"
	"mcpm/spec/printable"
)

// Message is a message that findings are about.
type Message struct {
	frame.Message
	// Subject describes the request, even if the message is the reply.
	Subject
	FromServer bool
}

func (msg Message) isReply() bool { return msg.Method == "" }

func (msg Message) sender() string {
	if msg.FromServer {
		return "server"
	}
	return "client"
}

// Description names the message in a refusal, without using any text from a peer.
func (msg Message) Description() string {
	switch {
	case msg.isReply():
		return "the " + msg.sender() + "'s reply"
	case msg.Request == mcp.CallTool:
		return "this call"
	}
	return "this request"
}

// MaxShown is how many bytes of a call's arguments a question shows.
const MaxShown = 2000

// Question describes a message for the user's approval. The digest leaves out _meta, which differs when a request is
// retried.
func (r *Reporter) Question(msg Message, findings []Finding) setup.Question {
	body := msg.Params
	if msg.isReply() {
		body = slices.Concat(msg.Result, msg.Error)
	}
	if body.Get("_meta") != nil {
		body = frame.Splice(body, body.Without(func(key, _ frame.Value) bool { return key.Is("_meta") }))
	}
	q := setup.Question{Rules: Rules(findings), Summary: r.summaryForUser(msg)}
	q.Digest = Digest(strings.Join(q.Rules, " "), msg.sender(), msg.Request, msg.Name, body.Canonical())
	if explanation := r.explainFlow(findings); explanation != "" {
		q.Summary += ". " + explanation
	}
	for _, f := range findings {
		if f.Excerpt != "" {
			q.Excerpts = append(q.Excerpts,
				fmt.Sprintf("at %s: %s", r.Sanitize(f.Path, MaxField), r.Sanitize(f.Excerpt, MaxField)))
		}
	}
	return q
}

// summaryForUser describes a message for the user. It quotes only text that the client sent.
func (r *Reporter) summaryForUser(msg Message) string {
	request := r.Sanitize(strings.TrimSpace(msg.Request+" "+msg.Name), MaxField)
	switch {
	case msg.isReply() && msg.FromServer:
		return "the server's reply to " + request
	case msg.isReply():
		return "the client's reply to a request from the server"
	case msg.FromServer && (msg.Request == mcp.Elicit || msg.Request == mcp.Sample):
		return "the server's request " + request
	case msg.FromServer:
		return "a message from the server"
	case msg.Request == mcp.CallTool || msg.Request == mcp.GetPrompt:
		return request + " with " + r.Sanitize(msg.Params.Get("arguments").Canonical(), MaxShown)
	}
	return request + " with " + r.Sanitize(msg.Params.Canonical(), MaxShown)
}

// ConsentForm returns the parameters of an elicitation with no fields, which the user can only accept or decline.
// It contains no excerpt, because a client may show it to a model.
func (r *Reporter) ConsentForm(msg Message, findings []Finding) frame.Value {
	var text strings.Builder
	fmt.Fprintf(&text, "mcpm guard, for %s: allow %s?", printable.Line(r.Config.Name), r.summaryForUser(msg))
	rules, matched := slices.Concat(rule.All(), inspect.Rules(), gate.Rules()), Rules(findings)
	for _, described := range rules {
		if slices.Contains(matched, described.ID) {
			fmt.Fprintf(&text, "\nThe message %s (%s).", described.Summary, described.ID)
		}
	}
	for _, f := range findings {
		if strings.HasPrefix(f.Rule, guarding.ConditionPrefix) {
			fmt.Fprintf(&text, "\nThe stack says: %s (%s).", strings.TrimSuffix(f.Note, "."), f.Rule)
		}
	}
	if explanation := r.explainFlow(findings); explanation != "" {
		text.WriteString("\n" + explanation)
	}
	return frame.NewObject(
		frame.Field("message", frame.NewString(text.String())),
		frame.Field("requestedSchema", frame.Value(`{"type":"object","properties":{}}`)),
	)
}

// Digest hashes a list of strings unambiguously.
func Digest(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// explainFlow returns what would go where, or "" if no finding is about that.
func (r *Reporter) explainFlow(findings []Finding) string {
	for _, f := range findings {
		if f.Concern != nil {
			return f.Concern.Explain(func(name string) string { return r.Sanitize(name, MaxField) })
		}
	}
	return ""
}
