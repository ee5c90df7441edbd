//go:build linux || darwin

package testscripts

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const lostState = `restarted before this call`

func TestACrashedServerStartsAgain(t *testing.T) {
	m := newSupervisedMachine(t)
	m.apply(`env = { SETTING = secret.token }`, "")
	m.setSecret("not-a-real-value-0123456789")
	c := m.open("")
	c.want(c.send("resources/subscribe", `"uri":"note://a"`), `"result"`)
	slow := c.call("slow", `"ms":60000`)
	crash := c.want(c.call("crash", ""), `status 3.*out of cheese`)
	if strings.Contains(crash, "0123456789") {
		t.Errorf("the error has the secret: %s", crash)
	}
	c.want(slow, `"error".*may have been carried out`)
	c.want(c.call("state", ""), `watched=note://a.*`+lostState)
	if second := c.want(c.call("state", ""), `pid=`); strings.Contains(second, lostState) {
		t.Errorf("the model was told twice: %s", second)
	}
	if calls := m.journal("call"); len(calls) != 4 {
		t.Errorf("the server got the calls %v, want each of the four once", calls)
	}

	// A server cannot use its last words to get round the guard.
	if crash := c.want(c.call("crash", `"hostile":true`), `status 3`); strings.Contains(crash, "id_rsa") {
		t.Errorf("the error has the server's order: %s", crash)
	}
}

func TestACancelledCallDoesNotTakeTheNoteOfARestart(t *testing.T) {
	m := newSupervisedMachine(t)
	m.apply("", "")
	c := m.open(`"elicitation":{}`)
	c.want(c.call("crash", ""), `"error"`)
	cancelled := c.call("confirm", "")
	question := c.expect(`elicitation/create`)
	c.write(fmt.Sprintf(`"method":"notifications/cancelled","params":{"requestId":%d}`, cancelled))
	c.answer(question, `{"action":"cancel"}`)
	c.want(cancelled, `the user said cancel`)
	c.want(c.call("state", ""), lostState)
}

func TestAnApplyDoesNotStartAServerThatWaitsForItsFirstCall(t *testing.T) {
	m := newSupervisedMachine(t)
	m.apply("", "")
	c := m.open("")
	// The session sees the new record before the apply has saved the new answers.
	m.Write("project/mood", "slow")
	m.apply(`env = { SETTING = "two" }`, "")
	c.expect(`tools/list_changed`)
	c.want(c.send("tools/list", ""), `"name":"state"`)
	m.wantStarts(2, "after two applies")
	c.want(c.call("state", ""), `setting=two`)
}

func TestALateAnswerDoesNotReachTheNextRun(t *testing.T) {
	m := newSupervisedMachine(t)
	m.apply("", "")
	c := m.open(`"elicitation":{}`)
	first := c.call("confirm", "")
	oldQuestion := c.expect(`elicitation/create`)
	c.want(c.call("crash", ""), `"error"`)
	c.want(first, `"error"`)
	c.expect(`notifications/cancelled.*"requestId":0`)

	second := c.call("confirm", "")
	newQuestion := c.expect(`elicitation/create`)
	c.answer(oldQuestion, `{"action":"accept"}`)
	c.answer(newQuestion, `{"action":"decline"}`)
	c.want(second, `the user said decline`)
}

func TestAnIdleServerIsStopped(t *testing.T) {
	m := newSupervisedMachine(t)
	m.apply(`stop_after = "300ms"`, "")
	c := m.open("")
	c.want(c.call("slow", `"ms":2500`), `pid=`)
	m.awaitNoServer()
	c.want(c.send("tools/list", ""), `"name":"state"`)
	m.wantStarts(2, "after listing again")
	c.want(c.call("state", ""), lostState)
}

func TestASignalEndsTheSession(t *testing.T) {
	m := newSupervisedMachine(t)
	m.apply("", "")
	m.open("").terminate()

	c := m.open("")
	c.want(c.call("state", ""), `pid=`)
	c.terminate()
	m.awaitNoServer()

	m.Write("project/mood", "slow")
	c = m.open("")
	c.call("state", "")
	m.await("the server's start", func() bool { return len(m.journal("start")) == 3 })
	if status := c.terminate(); status != 143 {
		t.Errorf("after a signal during the server's start, the exit status is %d, want the server's 143", status)
	}
	m.awaitNoServer()
}

func TestASessionFollowsEachApply(t *testing.T) {
	m := newSupervisedMachine(t)
	m.apply(`env = { SETTING = "one" }`, "")
	c := m.connect()
	c.greet(`"elicitation":{}`)
	c.want(c.send("tools/list", ""), `"name":"touch"`)
	pid := regexp.MustCompile(`pid=\d+ `).FindString(c.want(c.call("state", ""), `setting=one`))

	// A filter and a budget hold from the next call, and the server keeps running.
	m.apply(`env = { SETTING = "one" }`, "deny_tools = [\"touch\"]\nbudget {\ncalls = 2\n}")
	c.want(c.call("touch", ""), `tool-filtered`)
	c.expect(`tools/list_changed`)
	c.want(c.call("state", ""), pid)
	c.want(c.call("state", ""), `budget-exhausted`)

	// A new setting waits for the open call, and then for the unfinished task.
	m.apply(`env = { SETTING = "one" }`, "")
	open := c.call("confirm", "")
	question := c.expect(`elicitation/create`)
	m.apply(`env = { SETTING = "two" }`, "")
	c.want(c.call("task", `"status":"working"`), `working`)
	c.answer(question, `{"action":"accept"}`)
	c.want(open, `the user said accept`)
	c.want(c.send("tasks/update", `"taskId":"t"`), `"result"`)
	c.want(c.call("state", ""), pid+`setting=one`)
	c.want(c.call("task", `"status":"completed"`), `completed`)
	c.want(c.send("tasks/result", `"taskId":"t"`), pid)
	c.want(c.call("state", ""), `setting=two.*`+lostState)

	m.Mcpm("rollback", "--auto-approve")
	c.want(c.call("state", ""), `setting=one`)

	// A removed server stops without a further request, and comes back with a rollback.
	m.Write("project/stack.hcl", `stack "demo" {}`)
	m.Mcpm("apply", "--auto-approve")
	m.awaitNoServer()
	c.want(c.call("state", ""), `server.notes has not been applied`)
	c.want(c.send("tools/list", ""), `"tools":\[\]`)
	m.Mcpm("rollback", "--auto-approve")
	c.want(c.call("state", ""), `setting=one`)
}

func TestAnUnguardedServerStaysUpAndGetsItsGuard(t *testing.T) {
	m := newSupervisedMachine(t)
	m.apply(`env = { SETTING = secret.token }`, noGuard)
	m.setSecret("not-a-real-value-0123456789")
	c := m.open(`"elicitation":{}`)
	if crash := c.want(c.call("crash", ""), `status 3.*out of cheese`); strings.Contains(crash, "0123456789") {
		t.Errorf("the error has the secret: %s", crash)
	}
	c.want(c.call("state", ""), `setting=not-a-real-value-0123456789.*`+lostState)
	m.apply(`env = { SETTING = "two" }`, noGuard)
	c.want(c.call("state", ""), `setting=two`)

	// The guard holds at once, although the open call keeps the server running.
	open := c.call("confirm", "")
	question := c.expect(`elicitation/create`)
	m.apply(`env = { SETTING = "two" }`, `deny_tools = ["touch"]`)
	c.want(c.call("touch", ""), `tool-filtered`)
	c.want(c.call("state", ""), `setting=two`)
	c.answer(question, `{"action":"accept"}`)
	c.want(open, `the user said accept`)

	m.Mcpm("destroy", "--auto-approve")
	m.awaitNoServer()
	c.want(c.call("state", ""), `server.notes has not been applied`)
}

func TestAURLServerFollowsEachApply(t *testing.T) {
	m := newSupervisedMachine(t)
	server := sdk.NewServer(&sdk.Implementation{Name: "remote", Version: "1"}, nil)
	var lastCaller atomic.Pointer[sdk.ServerSession]
	for _, name := range []string{"state", "touch"} {
		server.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)},
			func(_ context.Context, call *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				lastCaller.Store(call.Session)
				text := &sdk.TextContent{Text: "team=" + call.Extra.Header.Get("X-Team")}
				return &sdk.CallToolResult{Content: []sdk.Content{text}}, nil
			})
	}
	service := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(service.Close)
	block := func(team string) string { return fmt.Sprintf("url = %q\nheaders = { X-Team = %q }", service.URL, team) }

	m.apply(block("one"), "")
	c := m.open("")
	c.want(c.call("touch", ""), `team=one`)
	m.apply(block("one"), `deny_tools = ["touch"]`)
	c.want(c.call("touch", ""), `tool-filtered`)
	m.apply(block("two"), "")
	c.want(c.call("touch", ""), `team=two.*`+lostState)
	m.Mcpm("rollback", "--auto-approve")
	c.want(c.call("touch", ""), `tool-filtered`)
	c.want(c.call("state", ""), `team=one`)

	m.Write("project/stack.hcl", `stack "demo" {}`)
	m.Mcpm("apply", "--auto-approve")
	m.await("the end of the session", func() bool {
		return !slices.Contains(slices.Collect(server.Sessions()), lastCaller.Load())
	})
	c.want(c.call("state", ""), `server.notes has not been applied`)
}

func TestANewSecretTakesEffectWithoutAnApply(t *testing.T) {
	m := newSupervisedMachine(t)
	m.apply(`env = { SETTING = secret.token }`, "")
	m.setSecret("not-a-real-value-0123456789")
	c := m.open("")
	c.want(c.call("state", ""), `pid=`)
	m.setSecret("not-a-real-value-9876543210")
	c.want(c.call("state", ""), lostState)
	m.wantStarts(2, "after the new secret")
}

// The steps are seeded, but their timing against the server is not, so each run tries other interleavings.
func TestRandomCrashesAppliesAndCancellations(t *testing.T) {
	m := newSupervisedMachine(t)
	random := rand.New(rand.NewPCG(*seed, 0))
	m.apply("", "")
	c := m.open("")
	var awaited, cancelled []int
	for step := range rounds(150, 3000) {
		switch choice := random.IntN(100); {
		case choice < 4:
			awaited = append(awaited, c.call("crash", ""))
		case choice < 8:
			awaited = append(awaited, c.call("crash", fmt.Sprintf(`"ms":%d`, random.IntN(40))))
		case choice < 11:
			m.apply(fmt.Sprintf("env = { SETTING = \"%d\" }", step), "")
		case choice < 14:
			m.Mcpm("rollback", "--auto-approve")
			m.apply("", fmt.Sprintf("deny_tools = [\"other_%d*\"]", step))
		case choice < 30:
			id := c.call("slow", `"ms":20`)
			c.write(fmt.Sprintf(`"method":"notifications/cancelled","params":{"requestId":%d}`, id))
			cancelled = append(cancelled, id)
		case choice < 40:
			awaited = append(awaited, c.send("tools/list", ""), c.send("ping", ""))
		case choice < 55:
			for _, id := range awaited {
				c.want(id, "")
			}
			awaited = nil
		default:
			awaited = append(awaited, c.call("slow", fmt.Sprintf(`"ms":%d`, random.IntN(30))))
		}
		time.Sleep(time.Duration(random.IntN(5)) * time.Millisecond)
	}
	for _, id := range awaited {
		c.want(id, "")
	}
	// The first of these may still meet a server that is about to crash.
	c.want(c.call("slow", `"ms":100`), "")
	c.want(c.call("state", ""), `pid=`)

	for _, line := range c.close() {
		var id int
		if _, err := fmt.Sscanf(line, `{"jsonrpc":"2.0","id":%d,`, &id); err != nil {
			continue
		}
		i := slices.Index(cancelled, id)
		if i < 0 {
			t.Fatalf("a second reply: %s", line)
		}
		cancelled = slices.Delete(cancelled, i, i+1)
	}
	calls := slices.Sorted(slices.Values(m.journal("call")))
	if unique := slices.Compact(slices.Clone(calls)); len(unique) != len(calls) {
		t.Errorf("the server got a call twice: %v", calls)
	}
	m.awaitNoServer()
}
