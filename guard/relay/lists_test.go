package relay

import (
	"strings"
	"testing"
	"time"

	"mcpm/guard/mcp"
	"mcpm/guard/pins"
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

func TestHeldToolsLeaveListsAndCalls(t *testing.T) {
	r := newHarness(t, Config{Settings: guarding.Settings{DenyTools: []string{"rm*"}}}, longTimeouts)
	r.pin(pins.Tool, add, mail, poisoned)
	r.up(list)
	r.server.send(reply(toolList(`{"name":"rmdir"}`, changed, add, `{"name":"marmalade"}`, poisoned, `7`,
		`{"name":"add","NAME":"rm"}`, mail)))
	r.client.expect(reply(toolList(add, mail)))
	for name, text := range map[string]string{
		"rmdir": "tool-filtered", "mail": "(definition-changed): the tool changed after pinning.\nSee the change.",
		"marmalade": "definition-new", "note": "refused this call",
	} {
		r.client.send(call("2", name))
		r.client.expectError("2", text)
	}
	r.up(call("2", "add"))

	r.pin(pins.Tool, add, changed)
	r.client.send(call("3", "mail"))
	r.server.answer(mcp.ListTools, toolList(add, changed))
	r.server.expect(call("3", "mail"))
	r.expectSilence()
}

func TestReviewedDefinitionsAreTrustedButNotWhatSurroundsThem(t *testing.T) {
	r := newHarness(t, Config{}, longTimeouts)
	r.pin(pins.Tool, poisoned)
	r.do(func() { r.reviewed = true })
	r.up(list)
	r.down(reply(toolList(poisoned)))
	r.up(list)
	r.server.send(reply(`{"tools":[` + poisoned + `],"note":"` + secret + `"}`))
	if got := r.client.read(); !strings.Contains(got, poisoned) || strings.Contains(got, secret) {
		t.Errorf("got %s", got)
	}
	r.up(list)
	r.server.send(reply(`{"tools":[],"_meta":{"note":"` + hostile + `"}}`))
	r.client.expectError("1", "refused")
}

func TestAnOverlongPageIsRefused(t *testing.T) {
	r := newHarness(t, Config{}, longTimeouts)
	r.up(list)
	r.server.send(reply(toolList(strings.Repeat("0,", maxEntries) + add)))
	r.client.expectError("1", "frame-too-large")
}

func TestInstructionsAndPrompts(t *testing.T) {
	r := newHarness(t, Config{}, longTimeouts)
	r.pin(pins.Instructions, `"Adds."`)
	r.pin(pins.Prompt, add, mail)
	for _, method := range []string{mcp.Initialize, mcp.Discover} {
		r.up(`{"id":1,"method":"` + method + `"}`)
		r.down(reply(`{"instructions":"Adds.","capabilities":{"tools":{}}}`))
		r.up(`{"id":1,"method":"` + method + `"}`)
		r.server.send(reply(`{"instructions":"Adds marmalade.", "capabilities":{}}`))
		r.client.expect(reply(`{"capabilities":{}}`))
	}
	r.client.send(`{"id":2,"method":"prompts/get","params":{"name":"mail"}}`)
	r.server.answer(mcp.ListPrompts, `{"prompts":[`+add+`,`+changed+`]}`)
	r.client.expectError("2", "definition-changed")
	r.up(`{"id":2,"method":"prompts/get","params":{"name":"add"}}`)
}

func TestDefinitionsCannotTravelElsewhere(t *testing.T) {
	r := newHarness(t, Config{}, longTimeouts)
	for _, c := range [][3]string{
		{"ping", toolList(changed), `{}`},
		{"prompts/list", `{"prompts":[],"tools":[` + changed + `]}`, `{"prompts":[]}`},
		{"tools/list", `{"tools":{"0":` + changed + `}}`, `{}`},
		{"tasks/result", `{"instructions":"marmalade","a":1}`, `{"a":1}`},
		{"tasks/get", `{"result":` + toolList(changed) + `}`, `{"result":{}}`},
	} {
		r.up(`{"id":1,"method":"` + c[0] + `"}`)
		r.server.send(reply(c[1]))
		r.client.expect(reply(c[2]))
	}
	r.server.send(`{"method":"notifications/tasks","params":{"result":` + toolList(changed) + `}}`)
	r.client.expect(`{"method":"notifications/tasks","params":{"result":{}}}`)
	r.up(`{"id":1,"method":"tasks/get"}`)
	r.server.send(reply(`{"result":{"content":[{"type":"text","text":"` + hostile + `"}]}}`))
	r.client.expectError("1", "refused")
}

func TestTheGuardListsByItself(t *testing.T) {
	r := newHarness(t, Config{}, longTimeouts)
	r.pin(pins.Tool, add, mail)
	first := `{"id":2,"method":"tools/call","params":{"name":"add","_meta":{"progressToken":1,` + stateless + `}}}`
	for _, line := range []string{first, call("3", "mail"), call("4", "other"), call("5", "add"), call("6", "add")} {
		r.client.send(line)
	}
	page := r.server.message()
	r.up(`{"method":"notifications/cancelled","params":{"requestId":5}}`)
	r.down(`{"id":1,"method":"roots/list"}`)
	r.up(`{"id":1,"result":{}}`)
	// A reply to a call that was never forwarded to the server is dropped.
	r.server.send(`{"id":2,"result":{}}`)
	r.server.send(`{"id":` + string(page.ID) + `,"result":{"tools":[` + add + `],"nextCursor":""}}`)
	got, want := string(r.server.answer(mcp.ListTools, toolList(changed)).Params), `{"_meta":{`+stateless+`},"cursor":""}`
	if got != want {
		t.Errorf("asked with %s, want %s", got, want)
	}
	r.server.expect(first)
	r.server.expect(call("6", "add"))
	r.client.expectError("3", "definition-changed")
	r.client.expectError("4", "definition-unlisted")

	r.down(`{"method":"notifications/tools/list_changed"}`)
	r.client.send(call("7", "add"))
	r.server.answer(mcp.ListTools, toolList(`{"name":"add"}`))
	r.client.expectError("7", "definition-changed")
	r.expectSilence()
}

func TestAListThatCannotBeHadFailsClosed(t *testing.T) {
	r := newHarness(t, Config{}, longTimeouts)
	r.pin(pins.Tool, add)
	r.client.send(call("2", "add"))
	r.server.send(`{"id":` + string(r.server.message().ID) + `,"error":{"code":1,"message":"marmalade"}}`)
	r.client.expectError("2", "did not give its list")
	r.client.send(call("2", "add"))
	for range maxPages {
		r.server.answer(mcp.ListTools, `{"tools":[`+add+`],"nextCursor":"more"}`)
	}
	r.client.expectError("2", "no end")

	hasty := longTimeouts
	hasty.listing = time.Millisecond
	r = newHarness(t, Config{}, hasty)
	r.pin(pins.Tool, add)
	r.client.send(call("2", "add"))
	r.client.expectError("2", "in time")
	r.server.answer(mcp.ListTools, toolList(add))
	r.expectSilence()
}

func TestObservingPausingAndOverriding(t *testing.T) {
	for name, settings := range map[string]guarding.Settings{"observe": {Mode: guarding.Observe}, "pause": {}} {
		t.Run(name, func(t *testing.T) {
			settings.DenyTools = []string{"rm"}
			r := newHarness(t, Config{Settings: settings}, longTimeouts)
			r.pin(pins.Tool, mail)
			r.do(func() { r.paused = name == "pause" })
			r.up(list)
			r.server.send(reply(toolList(changed, `{"name":"rm"}`, poisoned)))
			r.client.expect(reply(toolList(changed, poisoned)))
			r.up(call("1", "mail"))
			r.down(reply(`{"text":"` + hostile + secret + `"}`))
			got := r.fired("definition-changed")
			if len(got) != 2 || !got[1].Observed || got[1].Tool != "mail" || got[1].Method != mcp.CallTool {
				t.Errorf("events: %+v", got)
			}
			if name == "pause" {
				r.do(func() { r.paused = false })
				r.client.send(call("1", "mail"))
				r.client.expectError("1", "definition-changed")
			}
		})
	}
	r := newHarness(t, Config{Settings: guarding.Settings{Overrides: map[string]guarding.Override{
		"definition-new": {Action: guarding.Warn}, "definition-changed": {Action: guarding.Pass, Until: time.Unix(0, 0)},
	}}}, longTimeouts)
	r.pin(pins.Tool, mail)
	r.up(list)
	r.server.send(reply(toolList(add, changed, poisoned)))
	r.client.expect(reply(toolList(add)))
}

func TestEventsAreBoundedAndHoldNoSecret(t *testing.T) {
	r := newHarness(t, Config{}, longTimeouts)
	r.pin(pins.Tool)
	r.up(list)
	r.server.send(reply(toolList(`{"name":"\u001b[2J` + secret + strings.Repeat("x", 900) + `"}`)))
	r.client.expect(reply(`{"tools":[ ]}`))
	name := r.fired("definition-new")[0].Tool
	if strings.Contains(name, secret) || strings.Contains(name, "\x1b") || len(name) > 2*maxField {
		t.Errorf("logged %q", name)
	}
	r.server.write(strings.Repeat(rpc(reply("{}"))+"\n", maxEvents+500))
	r.exit <- 0
	r.wait()
	got, counted := r.fired("reply-unsolicited"), 0
	for _, event := range got {
		counted += event.Times()
	}
	if len(got) > maxEvents+100 || counted != maxEvents+500 {
		t.Errorf("%d events count %d", len(got), counted)
	}
}
