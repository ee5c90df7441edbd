package relay

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpm/guard/behaviour/judge"
	"mcpm/guard/behaviour/ledger"
	"mcpm/guard/pins"
	"mcpm/spec/guarding"
)

func callWith(name, arguments string) string {
	return `{"id":1,"method":"tools/call","params":{"name":"` + name + `","arguments":` + arguments + `}}`
}

func TestEachCallHasOneRow(t *testing.T) {
	rows := make(chan ledger.Row, 16)
	h := newHarness(t, Config{
		Settings: guarding.Settings{DenyTools: []string{"wipe"}, Budget: guarding.Budget{ResultBytes: 20 << 10}},
		LogCall:  func(row ledger.Row) { rows <- row }, BaseDirs: ledger.BaseDirs{Dir: "/srv"},
	}, longTimeouts)
	h.passToServer(list)
	h.passToClient(reply(toolList(add)))
	padded := func(size int, rest string) string {
		return `"result":{"text":"` + strings.Repeat("a ", size/2) + `"` + rest + `}`
	}
	for _, answer := range []string{
		`"result":{}`, `"result":{"isError":true}`, padded(16<<10, `, "isError": true`),
		`"error":{"code":-31001,"message":"no"}`,
	} {
		h.passToServer(callWith("add", `{"path":"a"}`))
		h.passToClient(`{"id":1,` + answer + `}`)
	}
	h.passToServer(call("1", "add"))
	h.passToServer(`{"method":"notifications/cancelled","params":{"requestId":1}}`)
	h.passToClient(reply(`{}`))
	h.passToServer(call("1", "add"))
	h.server.send(`{"id":1,` + padded(32<<10, "") + `}`)
	h.client.expectError("1", "ask for less")
	h.client.send(call("1", "wipe"))
	h.client.expectError("1", "tool-filtered")
	h.client.send(callWith("add", `{"command":"git push -f"}`))
	h.client.expectError("1", "(forced-push): it forces a push")

	first := <-rows
	if len(first.Pin) != 12 || first.BytesIn != 12 || first.BytesOut != 2 || first.Tokens != 4 || first.Duration <= 0 ||
		first.Outcome != ledger.OK || !slices.Equal(first.Written, []string{filepath.FromSlash("/srv/a")}) {
		t.Errorf("the first row is %+v with source %+v, which does not describe the call", first, first.Source)
	}
	var got []ledger.Outcome
	for len(rows) > 0 {
		got = append(got, (<-rows).Outcome)
	}
	want := []ledger.Outcome{
		ledger.ToolError, ledger.ToolError, ledger.ProtocolError, ledger.Cancelled, ledger.Refused, ledger.Refused,
		ledger.Refused,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnApprovedCallIsChargedOnce(t *testing.T) {
	rows := make(chan ledger.Row, 16)
	h := newHarness(t,
		Config{
			Settings: guarding.Settings{Budget: guarding.Budget{Calls: 1}}, LogCall: func(row ledger.Row) { rows <- row },
		}, longTimeouts)
	push := func(rest string) string {
		return callWith("run", `{"command":"git push -f"},"_meta":{`+stateless+`}`+rest)
	}
	h.client.send(push(""))
	question := h.client.message().Result
	if !strings.Contains(string(question), "forces a push (forced-push)") {
		t.Fatalf("question = %s, want it to name forced-push", question)
	}
	h.client.send(push(`,"requestState":` + string(question.Get("requestState")) + `,"inputResponses":{"mcpm-guard":` +
		accept + `}`))
	h.server.message()
	h.passToClient(reply(`{}`))
	if len(rows) != 1 {
		t.Errorf("got %d rows, want 1", len(rows))
	}
	h.client.send(push(""))
	h.client.expectError("1", "budget of 1 calls a session is used up")
}

func TestTheBudgetCanRunOutWhileTheUserIsAsked(t *testing.T) {
	h := newHarness(t, Config{Settings: guarding.Settings{AskTools: []string{"mail"}, Budget: guarding.Budget{Calls: 1}}},
		longTimeouts)
	h.handshake(`{}`)
	h.client.send(call("2", "mail"))
	question := h.client.message()
	h.passToServer(call("3", "add"))
	h.client.send(`{"id":` + string(question.ID) + `,"result":` + accept + `}`)
	h.client.expectError("2", "budget-exhausted")
	h.expectSilence()
}

func TestDestructiveHintComesFromThePin(t *testing.T) {
	hinted := func(name, hints string) string { return `{"name":"` + name + `","annotations":{` + hints + `}}` }
	h := newHarness(t,
		Config{
			Settings: guarding.Settings{
				AskDestructive: true, Overrides: map[string]guarding.Override{"definition-changed": {Action: guarding.Warn}},
			},
		}, longTimeouts)
	same := []string{
		add, hinted("read", `"readOnlyHint":true,"destructiveHint":true`), hinted("make", `"destructiveHint":false`),
		hinted("write", `"readOnlyHint":false`),
	}
	h.pin(pins.Tool, append(same, hinted("wipe", `"destructiveHint":true`))...)
	h.passToServer(list)
	h.passToClient(reply(toolList(append(same, hinted("wipe", `"readOnlyHint":true`))...)))
	h.passToServer(call("2", "read"))
	h.passToServer(call("3", "make"))
	for _, name := range []string{"add", "write", "wipe"} {
		h.client.send(call("4", name))
		h.client.expectError("4", "destructive-tool")
	}
}

func TestTheJudgeStallsNothingElse(t *testing.T) {
	dir := t.TempDir()
	script := `cat >case; until test -e go; do sleep 0.02; done; echo '{"action":"block","reason":"` + hostileWord + `"}'`
	h := newHarness(t, Config{Judge: judge.New([]string{"sh", "-c", script}, dir, testTimeout)}, longTimeouts)
	h.client.send(callWith("run", `{"command":"git push `+secret+`"}`))
	h.passToServer(call("2", "add"))
	h.expectSilence()
	if err := os.WriteFile(filepath.Join(dir, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	h.client.expectError("1", "plain-push")
	judgeInput, _ := os.ReadFile(filepath.Join(dir, "case"))
	if !strings.Contains(string(judgeInput), "git push") || strings.Contains(string(judgeInput), secret) {
		t.Errorf("the judge got %s, want the command without the secret", judgeInput)
	}
	if got := h.eventsOf("plain-push"); len(got) != 1 || !strings.Contains(got[0].Note, hostileWord) {
		t.Errorf("plain-push events = %+v, want one with the judge's reason", got)
	}
}

func TestAJudgeThatFailsLeavesTheWarning(t *testing.T) {
	for script, cause := range map[string]string{
		"sleep 60 & wait": "no answer in", "exit 3": "exit status 3", "echo fine": "one JSON object",
		`echo '{"action":"redact"}'`: "one JSON object", "yes": "",
	} {
		timeout := testTimeout
		if strings.HasPrefix(script, "sleep") {
			timeout = 50 * time.Millisecond
		}
		h := newHarness(t, Config{Judge: judge.New([]string{"sh", "-c", script}, "", timeout)}, longTimeouts)
		h.passToServer(call("1", "git_push"))
		failed, warned := h.eventsOf("judge-failed"), h.eventsOf("plain-push")
		if len(failed) != 1 || !strings.Contains(failed[0].Note, cause) || warned[0].Action != guarding.Warn {
			t.Errorf("%s: events = %+v and %+v, want one judge failure and the warning", script, failed, warned)
		}
	}
}

// fullConfig turns on every check of tool calls, as a real launch can.
func fullConfig(b *testing.B) Config {
	writer := &ledger.Writer{Dir: b.TempDir(), OnError: func(err error) { b.Error(err) }}
	b.Cleanup(writer.Flush)
	const plenty = 1 << 50
	config := Config{
		Settings: guarding.Settings{
			Budget: guarding.Budget{
				Calls: plenty, Tokens: plenty, CallsPerDay: plenty, TokensPerDay: plenty, ResultBytes: plenty,
			},
		},
		LogCall: writer.Add, BaseDirs: ledger.BaseDirs{Dir: "/srv"}, BudgetDir: b.TempDir(),
		Judge: judge.New([]string{"false"}, "", testTimeout),
	}
	for i := range 3 {
		config.Settings.Conditions = append(config.Settings.Conditions, guarding.Condition{
			Name: fmt.Sprint(i), When: `tool == "run" && args.cwd == "prod"`, Action: guarding.Block,
		})
	}
	return config
}
