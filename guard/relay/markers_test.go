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
	r := newHarness(t, Config{Settings: guarding.Settings{AskTools: guarding.Patterns{"write_file"}}}, longTimeouts)
	r.up(`{"id":1,"method":"resources/read","params":{"uri":"file:///a"}}`)
	r.server.send(`{"id":1,"result":{"contents":[{"uri":"file:///a","text":"A=` + secret + `\nB=1"}]}}`)
	var shown string
	for content := range r.client.message().Result.Get("contents").Elements() {
		shown = content.Get("text").Text()
	}

	r.client.send(writeCall(2, shown+"2"))
	r.client.expectError("2", "mcpm guard accept")
	r.do(func() {
		if question := r.questions[0]; strings.Contains(question.Summary, secret) {
			t.Errorf("the user is asked about %s", question.Summary)
		}
		r.approved[r.questions[0].Digest] = true
	})
	r.client.send(writeCall(3, shown+"2"))
	r.server.expect(writeCall(3, "A="+secret+"\nB=12"))
	if got := r.fired("credential-in-argument"); len(got) > 0 {
		t.Errorf("logged %+v", got)
	}
}

func TestRedactingArgumentsWritesNoMarker(t *testing.T) {
	overrides := map[string]guarding.Override{"credential-in-argument": {Action: guarding.Redact}}
	r := newHarness(t, Config{Settings: guarding.Settings{Overrides: overrides}}, longTimeouts)
	r.client.send(writeCall(1, "A="+secret))
	r.client.expectError("1", "would write a marker")
	r.client.send(`{"id":2,"method":"tools/call","params":{"name":"search","arguments":{"query":"` + secret + `"}}}`)
	if got := r.server.read(); strings.Contains(got, secret) {
		t.Errorf("the server got %s", got)
	}
}
