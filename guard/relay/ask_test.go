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

func (h *harness) handshake(elicitation string) {
	h.passToServer(`{"id":1,"method":"initialize","params":{"capabilities":{"elicitation":` + elicitation + `}}}`)
	h.passToClient(reply(`{}`))
}

func TestAskingAtATerminal(t *testing.T) {
	h := newHarness(t, askingConfig(), longTimeouts)
	h.handshake(`{"url":{}}`)
	with := func(params string) string {
		return `{"id":2,"method":"tools/call","params":{"name":"mail",` + params + `}}`
	}
	h.client.send(with(`"arguments":{"to":"a","key":"` + secret + `"},"_meta":{"progressToken":1}`))
	h.client.expectError("2", `"mcpm guard accept c0de"`)
	h.do(func() {
		q := h.questions[0]
		h.approved[q.Digest] = true
		if !strings.HasPrefix(q.Summary, "tools/call mail with {") || !strings.Contains(q.Summary, `"to":"a"`) ||
			strings.Contains(q.Summary, secret) {
			t.Errorf("question = %+v, want the tool and its arguments without the secret", q)
		}
	})
	h.client.send(with(`"arguments":{"to":"b","key":"` + secret + `"}`))
	h.client.expectError("2", "tool-ask")
	again := with(`"_meta":{"progressToken":2},"arguments":{"key":"` + secret + `", "to":"\u0061"}`)
	h.client.send(again)
	if m := h.server.message(); m.Method != mcp.CallTool {
		t.Fatalf("the server got %s, want the approved call", m.Raw)
	}
	h.passToClient(`{"id":2,"result":{}}`)
	h.client.send(again)
	h.client.expectError("2", "tool-ask")
}

func TestAskingInARequest(t *testing.T) {
	h := newHarness(t, askingConfig(), longTimeouts)
	h.handshake(`{}`)
	h.client.send(call("2", "mail"))
	question := h.client.message()
	// Even a server that knew the id could neither answer the question nor cancel it.
	h.server.send(`{"id":` + string(question.ID) + `,"result":` + accept + `}`)
	h.server.send(`{"id":` + string(question.ID) + `,"method":"elicitation/create"}`)
	h.server.expectError(string(question.ID), "request-id-reused")
	h.client.send(`{"id":` + string(question.ID) + `,"result":` + accept + `}`)
	h.server.expect(call("2", "mail"))

	result := `{"id":2,"result":{"text":"` + hostile + `"}}`
	h.server.send(result)
	if m := h.client.answer(mcp.Elicit, accept); strings.Contains(string(m.Raw), hostileWord) {
		t.Errorf("the question quotes the server: %s", m.Raw)
	}
	h.client.expect(result)

	h.client.send(call("3", "mail"))
	h.client.answer(mcp.Elicit, `{"action":"decline"}`)
	h.client.expectError("3", "did not approve")

	h.client.send(call("4", "mail"))
	h.client.send(`{"id":` + string(h.client.message().ID) + `,"error":{"code":-32601,"message":"no"}}`)
	h.client.expectError("4", "mcpm guard accept")

	h.client.send(call("5", "mail"))
	question = h.client.message()
	h.passToServer(`{"method":"notifications/cancelled","params":{"requestId":5}}`)
	h.client.expect(`{"method":"notifications/cancelled","params":{"requestId":` + string(question.ID) + `}}`)
	h.client.send(`{"id":` + string(question.ID) + `,"result":` + accept + `}`)
	h.expectSilence()
}

func TestAQuestionExpires(t *testing.T) {
	shortTimeouts := longTimeouts
	shortTimeouts.consent = time.Millisecond
	h := newHarness(t, askingConfig(), shortTimeouts)
	h.handshake(`{"form":{}}`)
	h.client.send(call("2", "mail"))
	asked, withdrawn := h.client.message(), h.client.message()
	if asked.Method != mcp.Elicit || withdrawn.Method != mcp.Cancelled {
		t.Errorf("the client got %s and %s, want a question and its cancellation", asked.Raw, withdrawn.Raw)
	}
	h.client.expectError("2", "in time")
	h.expectSilence()
}

func TestAskingInAResult(t *testing.T) {
	h := newHarness(t, askingConfig(), longTimeouts)
	request := func(id, to, extraParams string) string {
		return `{"id":` + id + `,"method":"tools/call","params":{"name":"mail","arguments":{"to":"` + to + `"},"_meta":{` +
			stateless + `}` + extraParams + `}}`
	}
	answer := func(action string) string {
		t.Helper()
		m := h.client.message()
		if !m.Result.Get("resultType").Is(inputRequired) || strings.Contains(string(m.Raw), hostileWord) {
			t.Fatalf("the client got %s, want an input_required result without the server's text", m.Raw)
		}
		return `,"inputResponses":{"mcpm-guard":{"action":"` + action + `"}},"requestState":` +
			string(m.Result.Get("requestState"))
	}
	h.client.send(request("1", "a", ""))
	h.client.send(request("2", "a", answer("cancel")))
	h.client.expectError("2", "did not approve")

	// Different arguments need a new approval.
	h.client.send(request("1", "a", ""))
	h.client.send(request("2", "b", answer("accept")))
	approval := answer("accept")
	h.client.send(request("3", "b", approval))
	h.server.expect(request("3", "b", ""))
	h.client.send(request("4", "b", approval))
	h.client.expectError("4", "has been used")

	// After the server's own question, the retry needs no new approval, but only once.
	const serverAnswer = `,"requestState":"s","inputResponses":{"q":{"roots":[]}}`
	h.passToClient(`{"id":3,"result":{"resultType":"input_required","requestState":"s","inputRequests":{"q":{"method":"roots/list"}}}}`)
	h.passToServer(request("4", "b", serverAnswer))
	h.client.send(request("5", "b", serverAnswer))
	h.client.send(request("6", "b", answer("accept")))
	h.server.expect(request("6", "b", serverAnswer))

	// An approved result is delivered without calling the server again.
	result := frame.Value(`{"text":"` + hostile + `"}`)
	h.server.send(string(frame.ResultReply(frame.Value("6"), result)))
	h.client.send(request("7", "b", answer("accept")))
	h.client.expect(string(frame.ResultReply(frame.Value("7"), result)))
	h.expectSilence()
}
