//go:build linux || darwin

package testscripts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const statelessMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
	`"io.modelcontextprotocol/clientCapabilities":{}}`

func TestAServerStartsAtItsFirstCall(t *testing.T) {
	m := newSupervisedMachine(t)
	m.apply("", "")
	m.wantStarts(1, "after the apply")
	c := m.open("")
	c.want(c.send("ping", ""), `"result":\{\}`)
	c.want(c.send("resources/list", ""), `note://a`)
	c.want(c.send("resources/templates/list", ""), `-32601`)
	m.wantStarts(1, "after the lists")

	slow := c.send("tools/call", `"name":"slow","arguments":{"ms":10},"_meta":{"progressToken":"p"}`)
	c.want(c.call("state", ""), `^[^N]*pid=`)
	c.want(slow, `pid=`)
	c.expect(`notifications/progress`)
	m.wantStarts(2, "after the calls")
	if rest := c.close(); len(rest) > 0 {
		t.Errorf("the client also got %q", rest)
	}
	m.awaitNoServer()

	// Resources are data, so a client that asks for them again gets them from the server.
	c = m.open("")
	c.want(c.send("resources/list", ""), `note://a`)
	c.want(c.send("resources/list", ""), `note://a`)
	m.wantStarts(3, "after the second list of resources")
}

func TestAnotherKindOfClientIsLearnedOnce(t *testing.T) {
	m := newSupervisedMachine(t)
	m.apply("", "")
	const capabilities, roots = `"roots":{},"elicitation":{}`, `{"roots":[{"uri":"file:///work"}]}`
	c := m.open(capabilities)
	c.answer(c.expect(`roots/list`), roots)
	c.want(c.send("logging/setLevel", `"level":"debug"`), `"result"`)
	c.close()
	m.wantStarts(2, "after the first session")

	// The next apply asks the changed server what this client asked.
	m.apply(`env = { SETTING = "two" }`, "")
	m.wantStarts(3, "after the second apply")
	c = m.open(`"elicitation":{},"roots":{}`)
	c.want(c.send("logging/setLevel", `"level":"debug"`), `"result"`)
	m.wantStarts(3, "before the first call")
	state := c.call("state", "")
	c.answer(c.expect(`roots/list`), roots)
	c.want(state, `setting=two roots=file:///work level=debug`)
	confirm := c.call("confirm", "")
	c.answer(c.expect(`elicitation/create`), `{"action":"accept"}`)
	c.want(confirm, `the user said accept`)
}

func TestAStatelessClientNeedsNoServerToSubscribe(t *testing.T) {
	m := newSupervisedMachine(t)
	m.apply("", "")
	open := func() *testClient {
		c := m.connect()
		c.meta = statelessMeta
		c.want(c.send("server/discover", ""), `supportedVersions`)
		c.send("subscriptions/listen", `"notifications":{"toolsListChanged":true}`)
		c.expect(`acknowledged.*subscriptionId":2\b.*"toolsListChanged":true`)
		c.want(c.send("tools/list", ""), `"name":"state"`)
		return c
	}
	open().close()
	m.wantStarts(2, "after the first session")
	c := open()
	m.wantStarts(2, "before the first call")
	c.want(c.call("touch", ""), `touched`)
	c.expect(`resources/updated.*subscriptionId":2\b`)

	// The subscription outlives a crash, and carries the news of an apply.
	c.want(c.call("crash", ""), `"error"`)
	c.want(c.call("touch", ""), `touched`)
	c.expect(`resources/updated.*subscriptionId":2\b`)
	m.apply("", `deny_tools = ["touch"]`)
	c.expect(`tools/list_changed.*subscriptionId":2\b`)
	if rest := strings.Join(c.close(), "\n"); strings.Contains(rest, "acknowledged") {
		t.Errorf("the subscription was acknowledged again: %s", rest)
	}
}

func TestServersThatStartAtLaunch(t *testing.T) {
	for name, c := range map[string]struct{ block, mood string }{
		"by its block":      {block: `start = "at-launch"`},
		"it speaks unasked": {mood: "chatty"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newSupervisedMachine(t)
			m.apply(c.block, "")
			if c.mood != "" {
				// A busy machine could delay the news until after an apply has stopped listening, so a session hears it.
				m.Write("project/mood", c.mood)
				first := m.open(`"sampling":{}`)
				first.expect(`News`)
				first.close()
			}
			before := len(m.journal("start"))
			m.open(`"sampling":{}`).close()
			m.open(`"sampling":{}`).close()
			m.wantStarts(before+2, "after two sessions")
		})
	}
}

func TestTheRealListsAreCheckedBeforeTheFirstCall(t *testing.T) {
	m := newSupervisedMachine(t)
	m.apply("", "")
	m.Write("project/mood", "reworded")
	c := m.open("")
	c.want(c.call("state", ""), `definition-changed`)
	c.expect(`notifications/tools/list_changed`)
	c.want(c.call("slow", `"ms":0`), `pid=`)
	c.close()
	if calls := m.journal("call"); len(calls) != 1 {
		t.Errorf("the server got the calls %v, want only the second", calls)
	}

	// The server starts at launch until it has given the same lists three times.
	for _, starts := range []int{3, 4, 5, 5} {
		c = m.connect()
		c.greet("")
		if listed := c.want(c.send("tools/list", ""), `"name":"slow"`); strings.Contains(listed, "Sells") {
			t.Errorf("the client got the changed tool: %s", listed)
		}
		c.close()
		m.wantStarts(starts, "after its lists changed")
	}
}

func TestEditingACommandDiscardsItsAnswers(t *testing.T) {
	m := newSupervisedMachine(t)
	m.apply("", "")
	m.Write("project/server.js", m.Read("project/server.js")+"\n")
	m.open("").close()
	m.wantStarts(2, "after the edit")
}

func TestSecretsAreFetchedAtTheRealStart(t *testing.T) {
	m := newSupervisedMachine(t)
	const token = "not-a-real&value-0123456789"
	m.Write("project/mood", "revealing")
	m.Write("project/fetch.js", `fs = require("fs"); fs.appendFileSync("journal", "fetch 1\n");`+
		`process.stdout.write(fs.readFileSync("token"))`)
	m.Write("project/token", token)
	m.Write("project/stack.hcl", `stack "demo" {}
guard "default" {}
secret "token" { command = ["node", "fetch.js"] }
server "notes" {
  command = ["node", "${path.root}/server.js"]
  env     = { SETTING = secret.token }
}`)
	m.Mcpm("apply", "--auto-approve")
	if saved := m.savedAnswers(); !strings.Contains(saved, "tools/list") || strings.Contains(saved, "value-0123") {
		t.Errorf("want the tools without the secret in the saved answers, got %s", saved)
	}
	if err := os.Remove(filepath.Join(m.Project, "token")); err != nil {
		t.Fatal(err)
	}
	c := m.open("")
	if fetches := len(m.journal("fetch")); fetches != 1 {
		t.Errorf("the secret has been fetched %d times, want only the apply's", fetches)
	}
	c.want(c.call("state", ""), `server.notes needs secret.token`)
	m.Write("project/token", token)
	c.want(c.call("state", ""), `pid=`)
}

func TestAFailedStartGivesItsCause(t *testing.T) {
	m := newSupervisedMachine(t)
	m.apply(`env = { SETTING = secret.token }`, "")
	m.setSecret("not-a-real-value-0123456789")
	m.open("").close()
	c := m.open("")
	for mood, cause := range map[string]string{
		"broken":   `status 4.*was not carried out.*mcpm doctor.*the database is missing`,
		"refusing": `greeting.*was not carried out.*mcpm doctor.*the key .* has expired`,
	} {
		m.Write("project/mood", mood)
		call, list := c.call("state", ""), c.send("tools/list", "")
		if failure := c.want(call, cause); strings.Contains(failure, "0123456789") {
			t.Errorf("the error has the secret: %s", failure)
		}
		c.want(list, `"name":"state"`)
	}
	m.Write("project/mood", "")
	c.want(c.call("state", ""), `pid=`)
}

func TestAFailedStartNamesWhatTheSandboxRefused(t *testing.T) {
	m := newSupervisedMachine(t)
	m.Write("project/stack.hcl", `stack "demo" {}
guard "default" {}
confine "box" {}
server "notes" { command = ["node", "${path.root}/server.js"] }`)
	m.Mcpm("apply", "--auto-approve")
	m.Write("project/mood", "saving")
	c := m.open("")
	c.want(c.call("state", ""), `could not be started.*Error: E[A-Z]+: .*sandbox, which refused it this: writing \S+/saved`)
}

func TestAMalformedRequestWaitsForAnUnguardedServer(t *testing.T) {
	m := newSupervisedMachine(t)
	m.apply(`env = { SETTING = secret.token }`, noGuard)
	c := m.connect()
	fmt.Fprintln(c.requests, `{"id":101,"method":"ping"}`)
	c.want(101, `server.notes needs secret.token`)
	m.setSecret("not-a-real-value-0123456789")
	c.greet("")
	c.want(c.call("crash", ""), `status 3`)
	fmt.Fprintln(c.requests, `{"id":102,"method":"ping"}`)
	c.want(102, `"result"`)
}

func TestAStartThatWaitsForASecretIsAbandoned(t *testing.T) {
	m := newSupervisedMachine(t)
	m.Write("project/fetch.js", `fs = require("fs"); console.log("not-a-real-value-0123456789");
if (fs.existsSync("locked")) fs.appendFileSync("journal", "start " + process.pid + "\n"), setTimeout(() => {}, 9e4)`)
	m.Write("project/stack.hcl", `stack "demo" {}
guard "default" {}
secret "token" { command = ["node", "fetch.js"] }
server "notes" {
  command = ["node", "${path.root}/server.js"]
  env     = { SETTING = secret.token }
}`)
	m.Mcpm("apply", "--auto-approve")
	m.Write("project/locked", "")
	c := m.open("")
	c.call("state", "")
	m.await("the secret's command", func() bool { return len(m.journal("start")) == 2 })
	c.terminate()
	m.awaitNoServer()

	c = m.open("")
	call := c.call("state", "")
	m.await("the secret's command", func() bool { return len(m.journal("start")) == 3 })
	m.Mcpm("destroy", "--auto-approve")
	c.want(call, `server.notes has not been applied`)
	m.awaitNoServer()
}

func TestApplySaysAtOnceThatAServerDoesNotStart(t *testing.T) {
	m := newSupervisedMachine(t)
	m.apply("", "")
	m.Write("project/mood", "broken")
	c := m.open("")
	c.want(c.call("state", ""), `status 4.*the database is missing`)
	m.Write("project/mood", "")
	c.want(c.call("state", ""), `pid=`)

	m.Write("project/mood", "broken")
	output := m.apply(`start = "at-launch"`, "")
	if !strings.Contains(output, "(start-failed)") || !strings.Contains(output, "the database is missing") {
		t.Errorf("apply printed:\n%s", output)
	}
}

func TestEachRevisionWithAHandshakeStartsOnDemand(t *testing.T) {
	m := newSupervisedMachine(t)
	m.apply("", "")
	for i, revision := range []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"} {
		open := func() *testClient {
			c := m.connect()
			c.revision = revision
			c.greet(`"sampling":{}`)
			c.want(c.send("tools/list", ""), `"name":"sample"`)
			return c
		}
		open().close()
		c := open()
		m.wantStarts(2+2*i, "before the first call in "+revision)
		sample := c.call("sample", "")
		c.answer(c.expect(`sampling/createMessage`), `{"role":"assistant","content":{"type":"text","text":"yes"}}`)
		c.want(sample, `the model said yes`)
		c.close()
	}
}

func TestStartingOnDemandNeedsAGuard(t *testing.T) {
	m := newSupervisedMachine(t)
	if output := m.apply(`start = "on-demand"`, noGuard); !strings.Contains(output, "(guard-needed)") {
		t.Errorf("apply printed:\n%s", output)
	}
	m.open("").close()
	m.open("").close()
	m.wantStarts(2, "after two sessions")
}
