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
	r := newHarness(t, Config{
		Settings: guarding.Settings{DenyTools: []string{"wipe"}, Budget: guarding.Budget{ResultBytes: 20 << 10}},
		LogCall:  func(row ledger.Row) { rows <- row }, Place: ledger.Place{Dir: "/srv"},
	}, longTimeouts)
	r.up(list)
	r.down(reply(toolList(add)))
	padded := func(size int, rest string) string {
		return `"result":{"text":"` + strings.Repeat("a ", size/2) + `"` + rest + `}`
	}
	for _, answer := range []string{
		`"result":{}`, `"result":{"isError":true}`, padded(16<<10, `, "isError": true`),
		`"error":{"code":-31001,"message":"no"}`,
	} {
		r.up(callWith("add", `{"path":"a"}`))
		r.down(`{"id":1,` + answer + `}`)
	}
	r.up(call("1", "add"))
	r.up(`{"method":"notifications/cancelled","params":{"requestId":1}}`)
	r.down(reply(`{}`))
	r.up(call("1", "add"))
	r.server.send(`{"id":1,` + padded(32<<10, "") + `}`)
	r.client.expectError("1", "ask for less")
	r.client.send(call("1", "wipe"))
	r.client.expectError("1", "tool-filtered")
	r.client.send(callWith("add", `{"command":"git push -f"}`))
	r.client.expectError("1", "(forced-push): it forces a push")

	first := <-rows
	if len(first.Pin) != 12 || first.BytesIn != 12 || first.BytesOut != 2 || first.Tokens != 4 || first.Duration <= 0 ||
		first.Outcome != ledger.OK || !slices.Equal(first.Written, []string{filepath.FromSlash("/srv/a")}) {
		t.Errorf("got %+v of %+v", first, first.Source)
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
	r := newHarness(t,
		Config{
			Settings: guarding.Settings{Budget: guarding.Budget{Calls: 1}}, LogCall: func(row ledger.Row) { rows <- row },
		}, longTimeouts)
	push := func(rest string) string {
		return callWith("run", `{"command":"git push -f"},"_meta":{`+stateless+`}`+rest)
	}
	r.client.send(push(""))
	question := r.client.message().Result
	if !strings.Contains(string(question), "forces a push (forced-push)") {
		t.Fatalf("got %s", question)
	}
	r.client.send(push(`,"requestState":` + string(question.Get("requestState")) + `,"inputResponses":{"mcpm-guard":` +
		accept + `}`))
	r.server.message()
	r.down(reply(`{}`))
	if len(rows) != 1 {
		t.Errorf("got %d rows", len(rows))
	}
	r.client.send(push(""))
	r.client.expectError("1", "budget of 1 calls a session is used up")
}

func TestTheLastCallCanGoWhileTheUserIsAsked(t *testing.T) {
	r := newHarness(t, Config{Settings: guarding.Settings{AskTools: []string{"mail"}, Budget: guarding.Budget{Calls: 1}}},
		longTimeouts)
	r.shakeHands(`{}`)
	r.client.send(call("2", "mail"))
	question := r.client.message()
	r.up(call("3", "add"))
	r.client.send(`{"id":` + string(question.ID) + `,"result":` + accept + `}`)
	r.client.expectError("2", "budget-exhausted")
	r.expectSilence()
}

func TestDestructiveIsAsPinned(t *testing.T) {
	hinted := func(name, hints string) string { return `{"name":"` + name + `","annotations":{` + hints + `}}` }
	r := newHarness(t,
		Config{
			Settings: guarding.Settings{
				AskDestructive: true, Overrides: map[string]guarding.Override{"definition-changed": {Action: guarding.Warn}},
			},
		}, longTimeouts)
	same := []string{
		add, hinted("read", `"readOnlyHint":true,"destructiveHint":true`), hinted("make", `"destructiveHint":false`),
		hinted("write", `"readOnlyHint":false`),
	}
	r.pin(pins.Tool, append(same, hinted("wipe", `"destructiveHint":true`))...)
	r.up(list)
	r.down(reply(toolList(append(same, hinted("wipe", `"readOnlyHint":true`))...)))
	r.up(call("2", "read"))
	r.up(call("3", "make"))
	for _, name := range []string{"add", "write", "wipe"} {
		r.client.send(call("4", name))
		r.client.expectError("4", "destructive-tool")
	}
}

func TestTheJudgeStallsNothingElse(t *testing.T) {
	dir := t.TempDir()
	script := `cat >case; until test -e go; do sleep 0.02; done; echo '{"action":"block","reason":"` + telltale + `"}'`
	r := newHarness(t, Config{Judge: judge.New([]string{"sh", "-c", script}, dir, long)}, longTimeouts)
	r.client.send(callWith("run", `{"command":"git push `+secret+`"}`))
	r.up(call("2", "add"))
	r.expectSilence()
	if err := os.WriteFile(filepath.Join(dir, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	r.client.expectError("1", "plain-push")
	heard, _ := os.ReadFile(filepath.Join(dir, "case"))
	if !strings.Contains(string(heard), "git push") || strings.Contains(string(heard), secret) {
		t.Errorf("the judge got %s", heard)
	}
	if got := r.fired("plain-push"); len(got) != 1 || !strings.Contains(got[0].Note, telltale) {
		t.Errorf("logged %+v", got)
	}
}

func TestAJudgeThatFailsLeavesTheWarning(t *testing.T) {
	for script, cause := range map[string]string{
		"sleep 60 & wait": "no answer in", "exit 3": "exit status 3", "echo fine": "one JSON object",
		`echo '{"action":"redact"}'`: "one JSON object", "yes": "",
	} {
		timeout := long
		if strings.HasPrefix(script, "sleep") {
			timeout = 50 * time.Millisecond
		}
		r := newHarness(t, Config{Judge: judge.New([]string{"sh", "-c", script}, "", timeout)}, longTimeouts)
		r.up(call("1", "git_push"))
		failed, warned := r.fired("judge-failed"), r.fired("plain-push")
		if len(failed) != 1 || !strings.Contains(failed[0].Note, cause) || warned[0].Action != guarding.Warn {
			t.Errorf("%s: logged %+v and %+v", script, failed, warned)
		}
	}
}

// fullConfig turns on every check of tool calls, as a real launch can.
func fullConfig(b *testing.B) Config {
	writer := &ledger.Writer{Dir: b.TempDir(), Failed: func(err error) { b.Error(err) }}
	b.Cleanup(writer.Flush)
	const plenty = 1 << 50
	config := Config{
		Settings: guarding.Settings{
			Budget: guarding.Budget{
				Calls: plenty, Tokens: plenty, CallsPerDay: plenty, TokensPerDay: plenty, ResultBytes: plenty,
			},
		},
		LogCall: writer.Add, Place: ledger.Place{Dir: "/srv"}, BudgetDir: b.TempDir(),
		Judge: judge.New([]string{"false"}, "", long),
	}
	for i := range 3 {
		config.Settings.Conditions = append(config.Settings.Conditions, guarding.Condition{
			Name: fmt.Sprint(i), When: `tool == "run" && args.cwd == "prod"`, Action: guarding.Block,
		})
	}
	return config
}
