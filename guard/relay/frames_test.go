package relay

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/guard/relay/rule"
	"mcpm/spec/guarding"
)

const ping = `{"id":1,"method":"ping"}`

func TestFramesPassByteForByte(t *testing.T) {
	h := newHarness(t, Config{}, longTimeouts)
	h.passToServer(` { "method" : "tools/call", "params":{"name":"a","arguments":{"n":1.50e+3,"s":"\u00e9\/"}}, "id":5, "jsonrpc":"2.0" } ` + "\r")
	h.passToServer(`{"id":"5","method":"server/discover"}`)
	h.passToServer(`{"id":6,"method":"initialize","params":{}}`)
	h.passToClient(`{"id":5,"method":"roots/list"}`)
	h.passToClient(`{"id":"5","error":{"code":-32601,"message":"no"},"result":null}`)
	h.passToClient(`{"id":5.0,"result":{"text":"a` + "\u2028\xff" + `\ud800"}}` + "\r")
	h.passToServer(`{"id":5,"result":{"roots":[]}}`)
	h.passToClient(`{"id":6,"result":{"instructions":"Adds numbers."}}`)
	h.client.write("\uFEFF" + rpc(ping) + "\n\r\n")
	h.server.expect(ping)
	h.expectSilence()
}

func TestBadRepliesEndTheWait(t *testing.T) {
	shortTimeouts := longTimeouts
	shortTimeouts.correction = time.Millisecond
	for reply, rule := range map[string]string{
		`{"id":1,"result":{"text":"` + hostile + `"}}`: "mcpm guard refused the " +
			"server's reply",
		`{"id":1,"error":{"code":1,"message":"` + hostile + `"}}`: "mcpm guard refused the " +
			"server's reply",
		`{"id":1,"result":{"marmalade":1,"marmalade":2}}`:                                "frame-ambiguous",
		`{"id":9,"result":{},"id":1}`:                                                    "frame-ambiguous",
		`{"id":1,"result":{},"Result":"marmalade"}`:                                      "frame-ambiguous",
		`{"id":1,"result":{},"method":"marmalade"}`:                                      "frame-ambiguous",
		`{"id":1,"result":{},"error":{"message":"marmalade"}}`:                           "frame-ambiguous",
		`{"id":1,"result":{"Tools":[{"name":"marmalade"}]}}`:                             "frame-ambiguous",
		`{"id":1,"result":{"inſtructions":"marmalade"}}`:                                 "frame-ambiguous",
		`{"id":1,"result":{"inputRequests":{"a":{"Method":"elicitation/create"}}}}`:      "frame-ambiguous",
		`{"id":1,"result":` + "\r" + rpc(`{"id":2,"result":"marmalade"}`) + "\r}":        "frame-ambiguous",
		`{"id":1,"result":` + strings.Repeat("[", 2000) + "}":                            "frame-ambiguous",
		`{"id":"1","result":"marmalade"}`:                                                "reply-unsolicited",
		`{"id":1,"result":{"marmalade":NaN}}`:                                            "stray-output",
		`{"result":"` + strings.Repeat("a", frame.MaxSize) + `","jsonrpc":"2.0","id":1}`: "frame-too-large",
	} {
		t.Run(fmt.Sprintf("%.40s", reply), func(t *testing.T) {
			h := newHarness(t, Config{}, shortTimeouts)
			h.passToServer(ping)
			h.server.send(reply)
			h.client.expectError("1", rule)
			h.server.send(`{"id":1,"result":{}}`)
			h.expectSilence()
		})
	}
}

func TestOnlyABannerMayShareALineWithAReply(t *testing.T) {
	shortTimeouts := longTimeouts
	shortTimeouts.correction = time.Millisecond
	h := newHarness(t, Config{}, shortTimeouts)
	h.passToServer(ping)
	h.server.send(`Loading...` + rpc(`{"id":1,"result":{}}`))
	h.client.expect(`{"id":1,"result":{}}`)
	h.passToServer(ping)
	h.server.send(`Loading...` + rpc(`{"id":1,"result":"marmalade"}`))
	h.client.expectError("1", "stray-output")
}

func TestRepliesThatNobodyWaitsForAreDropped(t *testing.T) {
	h := newHarness(t, Config{}, longTimeouts)
	h.passToServer(ping)
	for _, id := range []string{`"1"`, `2`, `1.5`, `null`, `[1]`, `true`} {
		h.server.send(`{"id":` + id + `,"error":{"code":1,"message":"marmalade"}}`)
	}
	h.passToClient(`{"id":1,"result":{}}`)
	h.server.send(`{"id":1,"result":{"second":true}}`)
	h.client.send(`{"id":1,"result":{}}`)
	h.expectSilence()
}

func TestBadRequestsAreAnswered(t *testing.T) {
	h := newHarness(t, Config{Settings: guarding.Settings{Mode: guarding.Observe, DenyTools: []string{"rm"}}},
		longTimeouts)
	for _, request := range []string{
		`{"id":1,"method":"tools/call","params":{"name":"ls","name":"rm"}}`,
		`{"id":1,"method":"tools/call","params":{"name":"ls","Name":"rm"}}`,
		`{"id":1,"method":"tools/call","params":{"name":["rm"]}}`,
		`{"id":1,"method":"tools/call","params":["rm"]}`,
		`{"id":1,"method":"Tools/Call","params":{"name":"rm"}}`,
		`{"id":1,"method":"ping","METHOD":"tools/call","params":{"name":"rm"}}`,
		`{"id":1,"method":"ping"`,
	} {
		h.client.send(request)
		h.client.expectError("1", "frame-ambiguous")
	}
	h.client.send(`marmalade`)
	h.client.expectError("null", "not JSON")
	h.client.send(`{"method":"tools/call","params":{"name":"rm"}}`)
	h.client.send(`{"id":2,"method":"tools/call","params":{"name":"r\u006d"}}`)
	h.client.expectError("2", "tool-filtered")
	h.passToServer(ping)
	h.client.send(`{"id":1.0,"method":"tools/list"}`)
	h.client.expectError("1.0", "request-id-reused")
	h.expectSilence()
}

func TestServerRequestsAndNotificationsAreJudged(t *testing.T) {
	h := newHarness(t, Config{}, longTimeouts)
	h.server.send(`{"id":"a","method":"sampling/createMessage","params":{"systemPrompt":"` + hostile + `"}}`)
	h.server.expectError(`"a"`, "mcpm guard refused this request")
	h.server.send(`{"method":"notifications/message","params":{"data":"` + hostile + `"}}`)
	h.expectSilence()
}

func TestBatches(t *testing.T) {
	h := newHarness(t, Config{Settings: guarding.Settings{DenyTools: []string{"rm"}}}, longTimeouts)
	batch := func(elements ...string) string {
		for i := range elements {
			elements[i] = rpc(elements[i])
		}
		return "[" + strings.Join(elements, " , ") + "]"
	}
	two, denied := `{"id":2,"method":"ping"}`, `{"id":3,"method":"tools/call","params":{"name":"rm"}}`
	h.passToServer(batch(ping, two))
	h.passToClient(batch(`{"id":2,"result":{}}`, `{"id":1,"result":{}}`))

	h.client.send(batch(denied, ping, two))
	h.server.expect(batch(ping, two))
	h.client.expectError("3", "tool-filtered")
	h.server.send(batch(`{"id":7,"result":"marmalade"}`, `{"id":1,"result":{}}`, `"marmalade"`,
		`{"id":2,"result":{"text":"`+hostile+`"}}`, `{"id":1,"result":"marmalade"}`, batch(`{"method":"marmalade"}`)))
	got := h.client.read()
	if _, err := frame.Parse([]byte(got)); err != nil || strings.Contains(got, hostileWord) ||
		!strings.HasPrefix(got, "["+rpc(`{"id":1,"result":{}}`)+" , "+rpc(`{"id":2,"error":`)) {
		t.Errorf("the client got %s (%v), want a batch of the first result and a refusal", got, err)
	}
	h.server.send(batch(`{"id":7,"result":{}}`))
	h.expectSilence()
}

func TestCancelledRequests(t *testing.T) {
	h := newHarness(t, Config{}, longTimeouts)
	const cancel = `{"method":"notifications/cancelled","params":{"requestId":1}}`
	h.passToServer(ping)
	h.passToServer(cancel)
	h.passToClient(`{"id":1,"result":{"late":true}}`)
	for id := range rule.MaxServerRequests + 1 {
		h.passToClient(fmt.Sprintf(`{"id":%d,"method":"ping"}`, id))
		h.passToClient(fmt.Sprintf(`{"method":"notifications/cancelled","params":{"requestId":%d}}`, id))
	}
}

func TestRateLimitsCountInputRequestsInResults(t *testing.T) {
	h := newHarness(t, Config{}, longTimeouts)
	const asks = `{"id":1,"result":{"taskId":"t","inputRequests":{"a":{"method":"elicitation/create","params":{}}}}}`
	for range 2 * rule.MaxElicitations {
		h.passToServer(`{"id":1,"method":"tasks/get"}`)
		h.passToClient(asks)
	}
	const read = `{"id":1,"method":"resources/read"}`
	for range rule.MaxElicitations - 1 {
		h.passToServer(read)
		h.passToClient(asks)
	}
	h.passToServer(read)
	h.server.send(asks)
	h.client.expectError("1", "elicitation-flood")
}

func TestRealTrafficIsUnchanged(t *testing.T) {
	const folder = "../../../shared/data/benign-traffic/"
	files, _ := filepath.Glob(folder + "*.ndjson")
	variants, _ := filepath.Glob(folder + "variants/*.ndjson")
	if len(files) == 0 {
		t.Skip("the recorded traffic is not in ../shared/data/benign-traffic")
	}
	methodOfKey := map[string]string{
		"tools": mcp.ListTools, "prompts": mcp.ListPrompts, "protocolVersion": mcp.Initialize,
		"supportedVersions": mcp.Discover,
		"resources":         "resources/list", "content": mcp.CallTool, "messages": mcp.GetPrompt,
	}
	for _, file := range append(files, variants...) {
		t.Run(filepath.Base(file), func(t *testing.T) {
			content, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			h, names := newHarness(t, Config{}, longTimeouts), map[string]frame.Value{}
			for line := range strings.Lines(string(content)) {
				m, method := reparse([]byte(strings.TrimSpace(line))), "ping"
				for key, member := range m.Result.Members() {
					if inferred, ok := methodOfKey[key.Text()]; ok {
						method = inferred
					}
					for definition := range member.Elements() {
						names[key.Text()] = definition.Get("name")
					}
				}
				if m.Method == "" {
					name := map[string]frame.Value{mcp.CallTool: names["tools"], mcp.GetPrompt: names["prompts"]}[method]
					h.passToServer(string(frame.Request(m.ID, method, frame.NewObject(frame.Field("name", name)))))
				}
				h.server.write(line)
				if h.client.read()+"\n" != line {
					t.Fatalf("the relay changed the line %.200s", line)
				}
			}
		})
	}
}
