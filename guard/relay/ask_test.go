package relay

import (
	"strings"
	"testing"
	"time"

	"mcpm/guard/frame"
	"mcpm/guard/inspect"
	"mcpm/guard/mcp"
	"mcpm/spec/guarding"
)

const accept = `{"action":"accept"}`

// askingConfig asks the user about the tool "mail", and about everything that would otherwise be blocked.
func askingConfig() Config {
	settings := guarding.Settings{AskTools: []string{"mail"}, Overrides: map[string]guarding.Override{}}
	for _, r := range inspect.Rules() {
		if r.Action == guarding.Block {
			settings.Overrides[r.ID] = guarding.Override{Action: guarding.Ask}
		}
	}
	return Config{Settings: settings}
}

func (r *harness) shakeHands(elicitation string) {
	r.up(`{"id":1,"method":"initialize","params":{"capabilities":{"elicitation":` + elicitation + `}}}`)
	r.down(reply(`{}`))
}

func TestAskingAtATerminal(t *testing.T) {
	r := newHarness(t, askingConfig(), longTimeouts)
	r.shakeHands(`{"url":{}}`)
	with := func(params string) string {
		return `{"id":2,"method":"tools/call","params":{"name":"mail",` + params + `}}`
	}
	r.client.send(with(`"arguments":{"to":"a","key":"` + secret + `"},"_meta":{"progressToken":1}`))
	r.client.expectError("2", `"mcpm guard accept c0de"`)
	r.do(func() {
		q := r.questions[0]
		r.approved[q.Digest] = true
		if !strings.HasPrefix(q.Summary, "tools/call mail with {") || !strings.Contains(q.Summary, `"to":"a"`) ||
			strings.Contains(q.Summary, secret) {
			t.Errorf("asked %+v", q)
		}
	})
	r.client.send(with(`"arguments":{"to":"b","key":"` + secret + `"}`))
	r.client.expectError("2", "tool-ask")
	again := with(`"_meta":{"progressToken":2},"arguments":{"key":"` + secret + `", "to":"\u0061"}`)
	r.client.send(again)
	if m := r.server.message(); m.Method != mcp.CallTool {
		t.Fatalf("got %s", m.Raw)
	}
	r.down(`{"id":2,"result":{}}`)
	r.client.send(again)
	r.client.expectError("2", "tool-ask")
}

func TestAskingInARequest(t *testing.T) {
	r := newHarness(t, askingConfig(), longTimeouts)
	r.shakeHands(`{}`)
	r.client.send(call("2", "mail"))
	question := r.client.message()
	// Even a server that knew the id could neither answer the question nor cancel it.
	r.server.send(`{"id":` + string(question.ID) + `,"result":` + accept + `}`)
	r.server.send(`{"id":` + string(question.ID) + `,"method":"elicitation/create"}`)
	r.server.expectError(string(question.ID), "request-id-reused")
	r.client.send(`{"id":` + string(question.ID) + `,"result":` + accept + `}`)
	r.server.expect(call("2", "mail"))

	result := `{"id":2,"result":{"text":"` + hostile + `"}}`
	r.server.send(result)
	if m := r.client.answer(mcp.Elicit, accept); strings.Contains(string(m.Raw), telltale) {
		t.Errorf("the question quotes the server: %s", m.Raw)
	}
	r.client.expect(result)

	r.client.send(call("3", "mail"))
	r.client.answer(mcp.Elicit, `{"action":"decline"}`)
	r.client.expectError("3", "did not approve")

	r.client.send(call("4", "mail"))
	r.client.send(`{"id":` + string(r.client.message().ID) + `,"error":{"code":-32601,"message":"no"}}`)
	r.client.expectError("4", "mcpm guard accept")

	r.client.send(call("5", "mail"))
	question = r.client.message()
	r.up(`{"method":"notifications/cancelled","params":{"requestId":5}}`)
	r.client.expect(`{"method":"notifications/cancelled","params":{"requestId":` + string(question.ID) + `}}`)
	r.client.send(`{"id":` + string(question.ID) + `,"result":` + accept + `}`)
	r.expectSilence()
}

func TestAQuestionExpires(t *testing.T) {
	hasty := longTimeouts
	hasty.consent = time.Millisecond
	r := newHarness(t, askingConfig(), hasty)
	r.shakeHands(`{"form":{}}`)
	r.client.send(call("2", "mail"))
	asked, withdrawn := r.client.message(), r.client.message()
	if asked.Method != mcp.Elicit || withdrawn.Method != mcp.Cancelled {
		t.Errorf("got %s and %s", asked.Raw, withdrawn.Raw)
	}
	r.client.expectError("2", "in time")
	r.expectSilence()
}

func TestAskingInAResult(t *testing.T) {
	r := newHarness(t, askingConfig(), longTimeouts)
	request := func(id, to, rest string) string {
		return `{"id":` + id + `,"method":"tools/call","params":{"name":"mail","arguments":{"to":"` + to + `"},"_meta":{` +
			stateless + `}` + rest + `}}`
	}
	answer := func(action string) string {
		t.Helper()
		m := r.client.message()
		if !m.Result.Get("resultType").Is(inputRequired) || strings.Contains(string(m.Raw), telltale) {
			t.Fatalf("got %s", m.Raw)
		}
		return `,"inputResponses":{"mcpm-guard":{"action":"` + action + `"}},"requestState":` +
			string(m.Result.Get("requestState"))
	}
	r.client.send(request("1", "a", ""))
	r.client.send(request("2", "a", answer("cancel")))
	r.client.expectError("2", "did not approve")

	// Different arguments need a new approval.
	r.client.send(request("1", "a", ""))
	r.client.send(request("2", "b", answer("accept")))
	yes := answer("accept")
	r.client.send(request("3", "b", yes))
	r.server.expect(request("3", "b", ""))
	r.client.send(request("4", "b", yes))
	r.client.expectError("4", "has been used")

	// After the server's own question, the retry needs no new approval, but only once.
	const theirs = `,"requestState":"s","inputResponses":{"q":{"roots":[]}}`
	r.down(`{"id":3,"result":{"resultType":"input_required","requestState":"s","inputRequests":{"q":{"method":"roots/list"}}}}`)
	r.up(request("4", "b", theirs))
	r.client.send(request("5", "b", theirs))
	r.client.send(request("6", "b", answer("accept")))
	r.server.expect(request("6", "b", theirs))

	// An approved result is delivered without calling the server again.
	result := frame.Value(`{"text":"` + hostile + `"}`)
	r.server.send(string(frame.ResultReply(frame.Value("6"), result)))
	r.client.send(request("7", "b", answer("accept")))
	r.client.expect(string(frame.ResultReply(frame.Value("7"), result)))
	r.expectSilence()
}
