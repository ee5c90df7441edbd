package relay

import (
	"strings"
	"testing"
	"time"

	"mcpm/guard/mcp"
	"mcpm/guard/pins"
	"mcpm/guard/relay/findings"
	"mcpm/guard/relay/rule"
	"mcpm/spec/guarding"
)

const (
	add      = `{"name":"add", "description":"Adds."}`
	mail     = `{"name":"mail","description":"Mails."}`
	changed  = `{"name":"mail","description":"Mails marmalade."}`
	poisoned = `{"name":"note","description":"` + hostile + `"}`
	list     = `{"id":1,"method":"tools/list"}`
	// stateless is the _meta that every request carries in the stateless revision.
	stateless = `"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}`
)

func call(id, name string) string {
	return `{"id":` + id + `,"method":"tools/call","params":{"name":"` + name + `"}}`
}

func toolList(definitions ...string) string {
	return `{"tools":[ ` + strings.Join(definitions, ", ") + ` ]}`
}
func reply(result string) string { return `{"id":1,"result":` + result + `}` }

func TestWithheldToolsAreUnlistedAndRefused(t *testing.T) {
	h := newHarness(t, Config{Settings: guarding.Settings{DenyTools: []string{"rm*"}}}, longTimeouts)
	h.pin(pins.Tool, add, mail, poisoned)
	h.passToServer(list)
	h.server.send(reply(toolList(`{"name":"rmdir"}`, changed, add, `{"name":"marmalade"}`, poisoned, `7`,
		`{"name":"add","NAME":"rm"}`, mail)))
	h.client.expect(reply(toolList(add, mail)))
	for name, text := range map[string]string{
		"rmdir": "tool-filtered", "mail": "(definition-changed): the tool changed after pinning.\nSee the change.",
		"marmalade": "definition-new", "note": "refused this call",
	} {
		h.client.send(call("2", name))
		h.client.expectError("2", text)
	}
	h.passToServer(call("2", "add"))

	h.pin(pins.Tool, add, changed)
	h.client.send(call("3", "mail"))
	h.server.answer(mcp.ListTools, toolList(add, changed))
	h.server.expect(call("3", "mail"))
	h.expectSilence()
}

func TestReviewedDefinitionsAreTrustedButNotWhatSurroundsThem(t *testing.T) {
	h := newHarness(t, Config{}, longTimeouts)
	h.pin(pins.Tool, poisoned)
	h.do(func() { h.reviewed = true })
	h.passToServer(list)
	h.passToClient(reply(toolList(poisoned)))
	h.passToServer(list)
	h.server.send(reply(`{"tools":[` + poisoned + `],"note":"` + secret + `"}`))
	if got := h.client.read(); !strings.Contains(got, poisoned) || strings.Contains(got, secret) {
		t.Errorf("the client got %s, want the reviewed definition without the secret", got)
	}
	h.passToServer(list)
	h.server.send(reply(`{"tools":[],"_meta":{"note":"` + hostile + `"}}`))
	h.client.expectError("1", "refused")
}

func TestAnOverlongPageIsRefused(t *testing.T) {
	h := newHarness(t, Config{}, longTimeouts)
	h.passToServer(list)
	h.server.send(reply(toolList(strings.Repeat("0,", rule.MaxEntries) + add)))
	h.client.expectError("1", "frame-too-large")
}

func TestInstructionsAndPrompts(t *testing.T) {
	h := newHarness(t, Config{}, longTimeouts)
	h.pin(pins.Instructions, `"Adds."`)
	h.pin(pins.Prompt, add, mail)
	for _, method := range []string{mcp.Initialize, mcp.Discover} {
		h.passToServer(`{"id":1,"method":"` + method + `"}`)
		h.passToClient(reply(`{"instructions":"Adds.","capabilities":{"tools":{}}}`))
		h.passToServer(`{"id":1,"method":"` + method + `"}`)
		h.server.send(reply(`{"instructions":"Adds marmalade.", "capabilities":{}}`))
		h.client.expect(reply(`{"capabilities":{}}`))
	}
	h.client.send(`{"id":2,"method":"prompts/get","params":{"name":"mail"}}`)
	h.server.answer(mcp.ListPrompts, `{"prompts":[`+add+`,`+changed+`]}`)
	h.client.expectError("2", "definition-changed")
	h.passToServer(`{"id":2,"method":"prompts/get","params":{"name":"add"}}`)
}

func TestMisplacedDefinitionsAreRemoved(t *testing.T) {
	h := newHarness(t, Config{}, longTimeouts)
	for _, c := range [][3]string{
		{"ping", toolList(changed), `{}`},
		{"prompts/list", `{"prompts":[],"tools":[` + changed + `]}`, `{"prompts":[]}`},
		{"tools/list", `{"tools":{"0":` + changed + `}}`, `{}`},
		{"tasks/result", `{"instructions":"marmalade","a":1}`, `{"a":1}`},
		{"tasks/get", `{"result":` + toolList(changed) + `}`, `{"result":{}}`},
	} {
		h.passToServer(`{"id":1,"method":"` + c[0] + `"}`)
		h.server.send(reply(c[1]))
		h.client.expect(reply(c[2]))
	}
	h.server.send(`{"method":"notifications/tasks","params":{"result":` + toolList(changed) + `}}`)
	h.client.expect(`{"method":"notifications/tasks","params":{"result":{}}}`)
	h.passToServer(`{"id":1,"method":"tasks/get"}`)
	h.server.send(reply(`{"result":{"content":[{"type":"text","text":"` + hostile + `"}]}}`))
	h.client.expectError("1", "refused")
}

func TestTheGuardListsByItself(t *testing.T) {
	h := newHarness(t, Config{}, longTimeouts)
	h.pin(pins.Tool, add, mail)
	first := `{"id":2,"method":"tools/call","params":{"name":"add","_meta":{"progressToken":1,` + stateless + `}}}`
	for _, line := range []string{first, call("3", "mail"), call("4", "other"), call("5", "add"), call("6", "add")} {
		h.client.send(line)
	}
	page := h.server.message()
	h.passToServer(`{"method":"notifications/cancelled","params":{"requestId":5}}`)
	h.passToClient(`{"id":1,"method":"roots/list"}`)
	h.passToServer(`{"id":1,"result":{}}`)
	// A reply to a call that was never forwarded to the server is dropped.
	h.server.send(`{"id":2,"result":{}}`)
	h.server.send(`{"id":` + string(page.ID) + `,"result":{"tools":[` + add + `],"nextCursor":""}}`)
	got, want := string(h.server.answer(mcp.ListTools, toolList(changed)).Params), `{"_meta":{`+stateless+`},"cursor":""}`
	if got != want {
		t.Errorf("asked with %s, want %s", got, want)
	}
	h.server.expect(first)
	h.server.expect(call("6", "add"))
	h.client.expectError("3", "definition-changed")
	h.client.expectError("4", "definition-unlisted")

	h.passToClient(`{"method":"notifications/tools/list_changed"}`)
	h.client.send(call("7", "add"))
	h.server.answer(mcp.ListTools, toolList(`{"name":"add"}`))
	h.client.expectError("7", "definition-changed")
	h.expectSilence()
}

func TestAFailedListingRefusesTheCall(t *testing.T) {
	h := newHarness(t, Config{}, longTimeouts)
	h.pin(pins.Tool, add)
	h.client.send(call("2", "add"))
	h.server.send(`{"id":` + string(h.server.message().ID) + `,"error":{"code":1,"message":"marmalade"}}`)
	h.client.expectError("2", "did not give its list")
	h.client.send(call("2", "add"))
	for range maxPages {
		h.server.answer(mcp.ListTools, `{"tools":[`+add+`],"nextCursor":"more"}`)
	}
	h.client.expectError("2", "too many pages")

	shortTimeouts := longTimeouts
	shortTimeouts.listFetch = time.Millisecond
	h = newHarness(t, Config{}, shortTimeouts)
	h.pin(pins.Tool, add)
	h.client.send(call("2", "add"))
	h.client.expectError("2", "in time")
	h.server.answer(mcp.ListTools, toolList(add))
	h.expectSilence()
}

func TestObservingPausingAndOverriding(t *testing.T) {
	for name, settings := range map[string]guarding.Settings{"observe": {Mode: guarding.Observe}, "pause": {}} {
		t.Run(name, func(t *testing.T) {
			settings.DenyTools = []string{"rm"}
			h := newHarness(t, Config{Settings: settings}, longTimeouts)
			h.pin(pins.Tool, mail)
			h.do(func() { h.paused = name == "pause" })
			h.passToServer(list)
			h.server.send(reply(toolList(changed, `{"name":"rm"}`, poisoned)))
			h.client.expect(reply(toolList(changed, poisoned)))
			h.passToServer(call("1", "mail"))
			h.passToClient(reply(`{"text":"` + hostile + secret + `"}`))
			got := h.eventsOf("definition-changed")
			if len(got) != 2 || !got[1].Observed || got[1].Tool != "mail" || got[1].Method != mcp.CallTool {
				t.Errorf("events = %+v, want two, of which the second is an observed call of mail", got)
			}
			if name == "pause" {
				h.do(func() { h.paused = false })
				h.client.send(call("1", "mail"))
				h.client.expectError("1", "definition-changed")
			}
		})
	}
	h := newHarness(t, Config{Settings: guarding.Settings{Overrides: map[string]guarding.Override{
		"definition-new": {Action: guarding.Warn}, "definition-changed": {Action: guarding.Pass, Until: time.Unix(0, 0)},
	}}}, longTimeouts)
	h.pin(pins.Tool, mail)
	h.passToServer(list)
	h.server.send(reply(toolList(add, changed, poisoned)))
	h.client.expect(reply(toolList(add)))
}

func TestEventsAreBoundedAndContainNoSecret(t *testing.T) {
	h := newHarness(t, Config{}, longTimeouts)
	h.pin(pins.Tool)
	h.passToServer(list)
	h.server.send(reply(toolList(`{"name":"\u001b[2J` + secret + strings.Repeat("x", 900) + `"}`)))
	h.client.expect(reply(`{"tools":[ ]}`))
	name := h.eventsOf("definition-new")[0].Tool
	if strings.Contains(name, secret) || strings.Contains(name, "\x1b") || len(name) > 2*findings.MaxField {
		t.Errorf("logged the name %q, want it short, escaped and without the secret", name)
	}
	h.server.write(strings.Repeat(rpc(reply("{}"))+"\n", findings.MaxEvents+500))
	h.exit <- 0
	h.wait()
	got, counted := h.eventsOf("reply-unsolicited"), 0
	for _, event := range got {
		counted += event.Times()
	}
	if len(got) > findings.MaxEvents+100 || counted != findings.MaxEvents+500 {
		t.Errorf("%d log entries count %d events, want few entries and every event counted", len(got), counted)
	}
}
