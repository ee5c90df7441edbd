package relay

import (
	"fmt"
	"strings"
	"testing"

	"mcpm/guard/frame"
	"mcpm/spec/guarding"
)

func writeCall(id int, content string) string {
	return fmt.Sprintf(
		`{"id":%d,"method":"tools/call","params":{"name":"write_file","arguments":{"path":"/a","content":%s}}}`,
		id, frame.AppendString(nil, content))
}

func TestOnlyTheServerSeesARestoredValue(t *testing.T) {
	h := newHarness(t, Config{Settings: guarding.Settings{AskTools: guarding.Patterns{"write_file"}}}, longTimeouts)
	h.passToServer(`{"id":1,"method":"resources/read","params":{"uri":"file:///a"}}`)
	h.server.send(`{"id":1,"result":{"contents":[{"uri":"file:///a","text":"A=` + secret + `\nB=1"}]}}`)
	var shown string
	for content := range h.client.message().Result.Get("contents").Elements() {
		shown = content.Get("text").Text()
	}

	h.client.send(writeCall(2, shown+"2"))
	h.client.expectError("2", "mcpm guard accept")
	h.do(func() {
		if question := h.questions[0]; strings.Contains(question.Summary, secret) {
			t.Errorf("the question contains the secret: %s", question.Summary)
		}
		h.approved[h.questions[0].Digest] = true
	})
	h.client.send(writeCall(3, shown+"2"))
	h.server.expect(writeCall(3, "A="+secret+"\nB=12"))
	if got := h.eventsOf("credential-in-argument"); len(got) > 0 {
		t.Errorf("credential-in-argument events = %+v, want none", got)
	}
}

func TestRedactingArgumentsWritesNoMarker(t *testing.T) {
	overrides := map[string]guarding.Override{"credential-in-argument": {Action: guarding.Redact}}
	h := newHarness(t, Config{Settings: guarding.Settings{Overrides: overrides}}, longTimeouts)
	h.client.send(writeCall(1, "A="+secret))
	h.client.expectError("1", "would write a marker")
	h.client.send(`{"id":2,"method":"tools/call","params":{"name":"search","arguments":{"query":"` + secret + `"}}}`)
	if got := h.server.read(); strings.Contains(got, secret) {
		t.Errorf("the server got %s, want the secret redacted", got)
	}
}
