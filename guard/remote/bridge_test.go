package remote

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/spec/stack"
	"mcpm/testscripts/remoteserver"
)

func TestCallsRunConcurrently(t *testing.T) {
	forEachServerKind(t, quickTiming, func(t *testing.T, server *remoteserver.Server, c *client) {
		c.startTool("wait", `"milliseconds":600000`)
		ids := map[string]string{}
		for i := range 30 {
			text := fmt.Sprintf("text %d.", i)
			ids[c.startTool("echo", fmt.Sprintf(`"text":%q`, text))] = text
		}
		for id, text := range ids {
			c.expect(id, "result", text)
		}
		eventually(t, func() bool { return server.Runs() == 31 })
	})
}

func TestRepliesAreDeliveredAfterTheInputEnds(t *testing.T) {
	forEachServerKind(t, quickTiming, func(t *testing.T, _ *remoteserver.Server, c *client) {
		c.startTool("wait", `"milliseconds":50,"text":"late"`)
		if rest := c.finish(); len(rest) != 1 || !bytes.Contains(rest[0].Get("result"), []byte("late")) {
			t.Errorf("frames after the input ended = %s, want the late reply", rest)
		}
	})
}

func TestACancelledCallGetsNoReply(t *testing.T) {
	forEachServerKind(t, quickTiming, func(t *testing.T, server *remoteserver.Server, c *client) {
		id := c.startTool("wait", `"milliseconds":600000`)
		eventually(t, func() bool { return server.Runs() == 1 })
		c.write(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":` + id + `}}`)
		if rest := c.finish(); len(rest) != 0 {
			t.Errorf("frames after cancelling = %s, want none", rest)
		}
		if notified := len(requestsWithMethod(server, mcp.Cancelled)) == 1; notified != (c.meta == "") {
			t.Errorf("the server got the cancellation = %t, want true only in a session", notified)
		}
	})
}

func TestEachHandshakeRevisionKeepsItsSession(t *testing.T) {
	for _, revision := range []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"} {
		server, config := startServer(t, remoteserver.Options{})
		c := connect(t, config)
		c.start("initialize", strings.Replace(initializeParams[1:len(initializeParams)-1], "2025-11-25", revision, 1))
		c.write(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
		c.echo("hi")
		c.finish()
		var methods []string
		for i, request := range server.Requests() {
			if request.Method != http.MethodGet {
				methods = append(methods, request.Method)
			}
			if i > 0 && (request.Header.Get(mcp.RevisionHeader) != revision || request.Header.Get(mcp.SessionHeader) == "") {
				t.Errorf("%s: the request %v lacks the revision or session header", revision, request)
			}
		}
		if got := strings.Join(methods, " "); got != "initialize notifications/initialized tools/call DELETE" {
			t.Errorf("%s: the server got %s, want the handshake, the call and DELETE", revision, got)
		}
	}
}

func TestInitializeFollowsDiscoverOnTheSamePipe(t *testing.T) {
	for _, transport := range []stack.Transport{stack.TransportHTTP, stack.TransportSSE} {
		_, config := startServer(t, remoteserver.Options{Transport: remoteserver.Legacy})
		config.Transport = transport
		c := connect(t, config)
		id := c.start(mcp.Discover, statelessMeta)
		c.handshake().expect(id, "error", "-32601")
		c.echo("hi")
	}
}

func TestTheServerCanAskTheClient(t *testing.T) {
	for _, options := range []remoteserver.Options{{}, {JSON: true}, {Transport: remoteserver.Legacy}} {
		_, config := startServer(t, options)
		c := connect(t, config).handshake()
		id := c.startTool("ask", `"text":"answered"`)
		c.write(string(frame.ResultReply(c.awaitMethod("ping").Get("id"), frame.Value("{}"))))
		c.expect(id, "result", "answered")

		id = c.startTool("ask", "")
		c.finish()
		c.expect(id, "error", "the client has gone")
	}
}

func TestAChangedToolIsAnnounced(t *testing.T) {
	for _, transport := range []remoteserver.Transport{
		remoteserver.Sessions, remoteserver.Legacy, remoteserver.Stateless,
	} {
		server, config := startServer(t, remoteserver.Options{Transport: transport})
		c := connect(t, config)
		if transport == remoteserver.Stateless {
			c.meta = statelessMeta
			c.start(mcp.Listen, `"notifications":{"toolsListChanged":true}`)
			c.awaitMethod("notifications/subscriptions/acknowledged")
		} else {
			c.handshake()
		}
		server.ChangeTool("Something else.")
		c.awaitMethod(mcp.ToolsChanged)
		c.expect(c.start(mcp.ListTools), "result", "Something else.")
		c.finish()
	}
}

func TestHeaderParamsWorkWithoutAClientListing(t *testing.T) {
	server, config := startServer(t, remoteserver.Options{Transport: remoteserver.Stateless})
	c := connect(t, config)
	c.meta = statelessMeta
	for text, want := range map[string]string{
		"plain": "plain", "a\r\nX-Evil: 1": "=?base64?YQ0KWC1FdmlsOiAx?=", " é": "=?base64?IMOp?=",
		"=?base64?YQ==?=": "=?base64?PT9iYXNlNjQ/WVE9PT89?=",
	} {
		c.expect(c.startTool("route", `"text":`+string(frame.AppendString(nil, text))), "result", "content")
		calls := requestsWithMethod(server, mcp.CallTool)
		header := calls[len(calls)-1].Header
		if header.Get("Mcp-Param-Text") != want || header.Get(mcp.NameHeader) != "route" {
			t.Errorf("%q: wrong parameter or name header in %v", text, header)
		}
	}
	if rest, lists := c.finish(), len(requestsWithMethod(server, mcp.ListTools)); len(rest) != 0 || lists != 1 {
		t.Errorf("the bridge listed tools %d times and the client got %s; want one list and no frames", lists, rest)
	}
}

func TestToolsWithInvalidHeadersAreLeftOut(t *testing.T) {
	tool := func(name, properties string) string {
		return fmt.Sprintf(`{"name":%q,"inputSchema":{"properties":{%s}}}`, name, properties)
	}
	good := tool("good", `"a":{"properties":{"n":{"type":"integer","x-mcp-header":"N"}}}`)
	c := connect(t, startScriptedServer(t, func(w http.ResponseWriter, r *http.Request, message frame.Value) {
		result := `{"nextCursor":"","tools":[]}`
		if message.Get("method").Is(mcp.CallTool) {
			result = fmt.Sprintf(`{"header":%q}`, r.Header.Get("Mcp-Param-N"))
		} else if message.Get("params").Get("cursor") != nil {
			result = `{"tools":[` + strings.Join([]string{
				tool("break", `"a":{"type":"string","x-mcp-header":"A\r\nB"}`), good,
				tool("number", `"a":{"type":"number","x-mcp-header":"A"}`),
				tool("twice", `"a":{"type":"string","x-mcp-header":"A"},"b":{"type":"string","x-mcp-header":"a"}`),
			}, ",") + `]}`
		}
		_, _ = w.Write(frame.ResultReply(message.Get("id"), frame.Value(result)))
	}))
	c.meta = statelessMeta
	c.expect(c.startTool("good", `"a":{"n":4.2e1}`), "result", `"42"`)
	c.expect(c.start(mcp.ListTools, `"cursor":""`), "result", `{"tools":[`+good+`]}`)
	c.expect(c.startTool("twice", ""), "error", "the same x-mcp-header twice")
}

func TestABatchIsAnsweredAsOne(t *testing.T) {
	_, config := startServer(t, remoteserver.Options{})
	c := connect(t, config).handshake()
	c.write(`[{"jsonrpc":"2.0","id":"a","method":"ping"},{"jsonrpc":"2.0","method":"notifications/roots/list_changed"},{"jsonrpc":"2.0","id":"b","method":"ping"}]`)
	rest := c.finish()
	if len(rest) != 1 || rest[0].Kind() != frame.Array || bytes.Count(rest[0], []byte(`"result"`)) != 2 {
		t.Errorf("the client got %s, want one array with two results", rest)
	}
}

func TestPayloadsPassUnchangedButForLineBreaks(t *testing.T) {
	const request, want = `{ "id":1.0, "jsonrpc":"2.0","method":"x","params":{"a":"\u00e9<"}}`, `{"jsonrpc":"2.0",  "id":1,"result":{"a":1.50,"b":"\u00e9\n<"}}`
	first, second, _ := strings.Cut(want, "  ")
	for body, kind := range map[string]string{
		"\ufeff" + first + "\r\n  " + second + "\n":            "application/json",
		"\ufeffdata:" + first + "\rdata:   " + second + "\r\r": eventStream,
		": hi\r\n\r\nid: 1\r\ndata:\r\n\r\nevent: other\ndata: {}\n\ndata: " + want + "\r\n\r\n": eventStream +
			"; charset=utf-8",
		`data: {"jsonrpc":"2.0","id":"1","result":{}}` + "\n\ndata: " + want + "\n\ndata: " + want + "\n\n": eventStream,
	} {
		c := connect(t, startScriptedServer(t, func(w http.ResponseWriter, _ *http.Request, message frame.Value) {
			if string(message) != request {
				t.Errorf("the server got %s, want the request unchanged", message)
			}
			w.Header().Set("Content-Type", kind)
			_, _ = io.WriteString(w, body)
		}))
		c.write(request + "\r")
		if got := c.finish(); len(got) != 1 || string(got[0]) != want {
			t.Errorf("for the body %q the client got %q, want it on one line", body, got)
		}
	}
}

func TestTheClientsBadFramesAreAnswered(t *testing.T) {
	_, config := startServer(t, remoteserver.Options{})
	c := connect(t, config).handshake()
	c.write("noise\n\n" + `{"jsonrpc":"2.0","id":70,"method":"ping","params":{"a":1,"a":2}}`)
	c.expect("70", "error", "same key twice")
	id := c.startTool("wait", `"milliseconds":600000`)
	c.write(`{"jsonrpc":"2.0","id":` + id + `,"method":"ping"}`)
	c.expect(id, "error", "still waiting")
}

func BenchmarkSmallCall(b *testing.B) {
	const request = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","arguments":{"text":"hi"}}}`
	config := startScriptedServer(b, func(w http.ResponseWriter, _ *http.Request, message frame.Value) {
		w.Header().Set("Content-Type", eventStream)
		fmt.Fprintf(w, "data: %s\n\n",
			frame.ResultReply(message.Get("id"), frame.Value(`{"content":[{"type":"text","text":"hi"}]}`)))
	})
	b.Run("direct", func(b *testing.B) {
		for b.Loop() {
			response, err := http.Post(config.URL, "application/json", strings.NewReader(request))
			if err != nil {
				b.Fatal(err)
			}
			_, _ = io.Copy(io.Discard, response.Body)
			response.Body.Close()
		}
	})
	b.Run("bridge", func(b *testing.B) {
		c := connect(b, config)
		for b.Loop() {
			c.write(request)
			c.expect("1", "result")
		}
	})
}
