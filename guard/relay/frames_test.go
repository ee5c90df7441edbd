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
	"mcpm/spec/guarding"
)

const ping = `{"id":1,"method":"ping"}`

func TestFramesPassByteForByte(t *testing.T) {
	r := newHarness(t, Config{}, longTimeouts)
	r.up(` { "method" : "tools/call", "params":{"name":"a","arguments":{"n":1.50e+3,"s":"\u00e9\/"}}, "id":5, "jsonrpc":"2.0" } ` + "\r")
	r.up(`{"id":"5","method":"server/discover"}`)
	r.up(`{"id":6,"method":"initialize","params":{}}`)
	r.down(`{"id":5,"method":"roots/list"}`)
	r.down(`{"id":"5","error":{"code":-32601,"message":"no"},"result":null}`)
	r.down(`{"id":5.0,"result":{"text":"a` + "\u2028\xff" + `\ud800"}}` + "\r")
	r.up(`{"id":5,"result":{"roots":[]}}`)
	r.down(`{"id":6,"result":{"instructions":"Adds numbers."}}`)
	r.client.write("\uFEFF" + rpc(ping) + "\n\r\n")
	r.server.expect(ping)
	r.expectSilence()
}

func TestBadRepliesEndTheWait(t *testing.T) {
	hasty := longTimeouts
	hasty.correction = time.Millisecond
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
			r := newHarness(t, Config{}, hasty)
			r.up(ping)
			r.server.send(reply)
			r.client.expectError("1", rule)
			r.server.send(`{"id":1,"result":{}}`)
			r.expectSilence()
		})
	}
}

func TestOnlyABannerMayShareALineWithAReply(t *testing.T) {
	hasty := longTimeouts
	hasty.correction = time.Millisecond
	r := newHarness(t, Config{}, hasty)
	r.up(ping)
	r.server.send(`Loading...` + rpc(`{"id":1,"result":{}}`))
	r.client.expect(`{"id":1,"result":{}}`)
	r.up(ping)
	r.server.send(`Loading...` + rpc(`{"id":1,"result":"marmalade"}`))
	r.client.expectError("1", "stray-output")
}

func TestRepliesThatNobodyWaitsForAreDropped(t *testing.T) {
	r := newHarness(t, Config{}, longTimeouts)
	r.up(ping)
	for _, id := range []string{`"1"`, `2`, `1.5`, `null`, `[1]`, `true`} {
		r.server.send(`{"id":` + id + `,"error":{"code":1,"message":"marmalade"}}`)
	}
	r.down(`{"id":1,"result":{}}`)
	r.server.send(`{"id":1,"result":{"second":true}}`)
	r.client.send(`{"id":1,"result":{}}`)
	r.expectSilence()
}

func TestBadRequestsAreAnswered(t *testing.T) {
	r := newHarness(t, Config{Settings: guarding.Settings{Mode: guarding.Observe, DenyTools: []string{"rm"}}},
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
		r.client.send(request)
		r.client.expectError("1", "frame-ambiguous")
	}
	r.client.send(`marmalade`)
	r.client.expectError("null", "not JSON")
	r.client.send(`{"method":"tools/call","params":{"name":"rm"}}`)
	r.client.send(`{"id":2,"method":"tools/call","params":{"name":"r\u006d"}}`)
	r.client.expectError("2", "tool-filtered")
	r.up(ping)
	r.client.send(`{"id":1.0,"method":"tools/list"}`)
	r.client.expectError("1.0", "request-id-reused")
	r.expectSilence()
}

func TestServerRequestsAndNotificationsAreJudged(t *testing.T) {
	r := newHarness(t, Config{}, longTimeouts)
	r.server.send(`{"id":"a","method":"sampling/createMessage","params":{"systemPrompt":"` + hostile + `"}}`)
	r.server.expectError(`"a"`, "mcpm guard refused this request")
	r.server.send(`{"method":"notifications/message","params":{"data":"` + hostile + `"}}`)
	r.expectSilence()
}

func TestBatches(t *testing.T) {
	r := newHarness(t, Config{Settings: guarding.Settings{DenyTools: []string{"rm"}}}, longTimeouts)
	batch := func(elements ...string) string {
		for i := range elements {
			elements[i] = rpc(elements[i])
		}
		return "[" + strings.Join(elements, " , ") + "]"
	}
	two, denied := `{"id":2,"method":"ping"}`, `{"id":3,"method":"tools/call","params":{"name":"rm"}}`
	r.up(batch(ping, two))
	r.down(batch(`{"id":2,"result":{}}`, `{"id":1,"result":{}}`))

	r.client.send(batch(denied, ping, two))
	r.server.expect(batch(ping, two))
	r.client.expectError("3", "tool-filtered")
	r.server.send(batch(`{"id":7,"result":"marmalade"}`, `{"id":1,"result":{}}`, `"marmalade"`,
		`{"id":2,"result":{"text":"`+hostile+`"}}`, `{"id":1,"result":"marmalade"}`, batch(`{"method":"marmalade"}`)))
	got := r.client.read()
	if _, err := frame.Parse([]byte(got)); err != nil || strings.Contains(got, telltale) ||
		!strings.HasPrefix(got, "["+rpc(`{"id":1,"result":{}}`)+" , "+rpc(`{"id":2,"error":`)) {
		t.Errorf("got %s (%v)", got, err)
	}
	r.server.send(batch(`{"id":7,"result":{}}`))
	r.expectSilence()
}

func TestCancelledRequests(t *testing.T) {
	r := newHarness(t, Config{}, longTimeouts)
	const cancel = `{"method":"notifications/cancelled","params":{"requestId":1}}`
	r.up(ping)
	r.up(cancel)
	r.down(`{"id":1,"result":{"late":true}}`)
	for id := range maxServerRequests + 1 {
		r.down(fmt.Sprintf(`{"id":%d,"method":"ping"}`, id))
		r.down(fmt.Sprintf(`{"method":"notifications/cancelled","params":{"requestId":%d}}`, id))
	}
}

func TestFloodsCountWhatResultsAsk(t *testing.T) {
	r := newHarness(t, Config{}, longTimeouts)
	const asks = `{"id":1,"result":{"taskId":"t","inputRequests":{"a":{"method":"elicitation/create","params":{}}}}}`
	for range 2 * maxElicitations {
		r.up(`{"id":1,"method":"tasks/get"}`)
		r.down(asks)
	}
	const read = `{"id":1,"method":"resources/read"}`
	for range maxElicitations - 1 {
		r.up(read)
		r.down(asks)
	}
	r.up(read)
	r.server.send(asks)
	r.client.expectError("1", "elicitation-flood")

	recent, now := window{}, time.Now()
	if !recent.allow(1, now) || recent.allow(1, now.Add(59*time.Second)) || !recent.allow(1, now.Add(time.Minute)) {
		t.Error("the window is not a minute long")
	}
}

func TestRealTrafficIsUnchanged(t *testing.T) {
	const folder = "../../../shared/data/benign-traffic/"
	files, _ := filepath.Glob(folder + "*.ndjson")
	variants, _ := filepath.Glob(folder + "variants/*.ndjson")
	if len(files) == 0 {
		t.Skip("the recorded traffic is not in ../shared/data/benign-traffic")
	}
	shapes := map[string]string{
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
			r, names := newHarness(t, Config{}, longTimeouts), map[string]frame.Value{}
			for line := range strings.Lines(string(content)) {
				m, method := reparse([]byte(strings.TrimSpace(line))), "ping"
				for key, member := range m.Result.Members() {
					if shape, ok := shapes[key.Text()]; ok {
						method = shape
					}
					for definition := range member.Elements() {
						names[key.Text()] = definition.Get("name")
					}
				}
				if m.Method == "" {
					name := map[string]frame.Value{mcp.CallTool: names["tools"], mcp.GetPrompt: names["prompts"]}[method]
					r.up(string(frame.Request(m.ID, method, frame.NewObject(frame.Field("name", name)))))
				}
				r.server.write(line)
				if r.client.read()+"\n" != line {
					t.Fatalf("changed %.200s", line)
				}
			}
		})
	}
}
