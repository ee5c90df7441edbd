package remote

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/testscripts/remoteserver"
)

// awaitRecovery waits until the bridge works again. It lists tools, because the bridge may resend that after a dead
// connection.
func (c *client) awaitRecovery() {
	c.t.Helper()
	eventually(c.t, func() bool { return c.reply(c.start(mcp.ListTools)).Get("result") != nil })
}

func TestADroppedCallIsNotSentAgain(t *testing.T) {
	forEachServerKind(t, quickTiming, func(t *testing.T, server *remoteserver.Server, c *client) {
		c.echo("on a connection that will be used again")
		server.Fail(remoteserver.Drop)
		c.expect(c.startTool("echo", ""), "error", "was not sent again")
		server.Fail(remoteserver.None)
		c.awaitRecovery()
		c.echo("after")
		if calls := len(requestsWithMethod(server, mcp.CallTool)); calls != 3 {
			t.Errorf("the server got %d calls, want 3", calls)
		}
	})
}

func TestAnIdempotencyKeyDoesNotLetNetHTTPSendAgain(t *testing.T) {
	server, config := startServer(t, remoteserver.Options{JSON: true})
	config.Headers = map[string]string{"Idempotency-Key": "1"}
	c := connect(t, config).handshake()
	server.Fail(remoteserver.Drop)
	c.expect(c.startTool("echo", ""), "error", "was not sent again")
	if server.Runs() != 1 {
		t.Errorf("the tool ran %d times, want 1", server.Runs())
	}
}

func TestAStallIsAnErrorAndALongCallIsNot(t *testing.T) {
	timing := quickTiming
	timing.Stall = 400 * time.Millisecond
	forEachServerKind(t, timing, func(_ *testing.T, server *remoteserver.Server, c *client) {
		c.expect(c.startTool("wait", `"milliseconds":1000,"text":"done"`), "result", "done")
		server.Fail(remoteserver.Stall)
		call, list := c.startTool("echo", ""), c.start(mcp.ListTools)
		c.expect(call, "error", "has stalled")
		c.expect(list, "error", "gave no answer in 400ms")
		server.Fail(remoteserver.None)
		c.echo("after")
	})
}

func TestACallThatNeverEndsIsGivenUp(t *testing.T) {
	server, config := startServer(t, remoteserver.Options{})
	config.Timing = Timing{Stall: 300 * time.Millisecond, MaxRequest: time.Millisecond}
	c := connect(t, config).handshake()
	c.expect(c.startTool("wait", `"milliseconds":600000`), "error", "did not finish")
	eventually(t, func() bool { return len(requestsWithMethod(server, mcp.Cancelled)) == 1 })
}

func TestACallInFlightDoesNotKeepTheBridgeAfterItsClient(t *testing.T) {
	timing := quickTiming
	timing.Drain = 50 * time.Millisecond
	forEachServerKind(t, timing, func(t *testing.T, _ *remoteserver.Server, c *client) {
		c.startTool("wait", `"milliseconds":600000`)
		if rest := c.finish(); len(rest) != 1 || !strings.Contains(string(rest[0]), "client disconnected") {
			t.Errorf("the client got %s, want one error about the disconnection", rest)
		}
	})
}

func TestARestartIsNoticedAndAnnounced(t *testing.T) {
	for _, transport := range []remoteserver.Transport{remoteserver.Sessions, remoteserver.Legacy} {
		server, config := startServer(t, remoteserver.Options{Transport: transport})
		c := connect(t, config).handshake()
		server.Restart()
		c.awaitMethod(mcp.ToolsChanged)
		c.echo("after")
		if rest := c.finish(); len(rest) != 0 {
			t.Errorf("%s: the client got the extra frames %s, want none", transport, rest)
		}
	}
}

func TestALostSessionIsStartedAgainOnce(t *testing.T) {
	for _, transport := range []remoteserver.Transport{remoteserver.Sessions, remoteserver.Legacy} {
		server, config := startServer(t, remoteserver.Options{Transport: transport})
		c := connect(t, config).handshake()
		before := len(requestsWithMethod(server, mcp.Initialize))
		c.expect(c.start("logging/setLevel", `"level":"debug"`), "result")
		server.Forget()
		c.echo("after")
		c.awaitMethod(mcp.ToolsChanged)
		if levels := requestsWithMethod(server, "logging/setLevel"); len(levels) != 2 {
			t.Errorf("%s: the log level was set %d times, want 2", transport, len(levels))
		}
		if handshakes := len(requestsWithMethod(server, mcp.Initialize)) - before; handshakes != 1 || server.Runs() != 1 {
			t.Errorf("%s: got %d new handshakes and %d runs, want one of each", transport, handshakes, server.Runs())
		}
	}
}

func TestOnlyARefusalOfTheSessionSendsACallAgain(t *testing.T) {
	for _, test := range []struct {
		status int
		body   string
		calls  int32
		advice string
	}{
		{404, "gone", 2, "Try again"},
		{400, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"No valid session ID"}}`, 2, "Try again"},
		{
			400, `{"jsonrpc":"2.0","id":3,"error":{"code":-32000,"message":"The database session ended"}}`, 1,
			"session ended",
		},
		{404, `{"jsonrpc":"2.0","id":3,"error":{"code":-32002,"message":"No such row"}}`, 1, "No such row"},
		{502, "session", 1, "It may have run there"},
		{503, "", 1, "Try again later"},
	} {
		var calls atomic.Int32
		c := connect(t, startScriptedServer(t, func(w http.ResponseWriter, r *http.Request, message frame.Value) {
			switch {
			case message.Get("method").Is(mcp.CallTool):
				calls.Add(1)
				http.Error(w, test.body, test.status)
			case r.Method == http.MethodGet:
				http.NotFound(w, r)
			case message.Get("id") != nil:
				w.Header().Set(mcp.SessionHeader, "s")
				_, _ = w.Write(frame.ResultReply(message.Get("id"), frame.Value(initializeParams)))
			}
		})).handshake()
		c.expect(c.startTool("t", ""), "error", test.advice)
		if calls.Load() != test.calls {
			t.Errorf("%v: the server got %d calls, want %d", test, calls.Load(), test.calls)
		}
	}
}

func TestAnUnsentCallWaitsForTheServer(t *testing.T) {
	server, config := startServer(t, remoteserver.Options{Transport: remoteserver.Stateless, TLS: true})
	config.Timing = Timing{FirstDelay: 20 * time.Millisecond, Connect: stuckTimeout}
	server.Fail(remoteserver.Down)
	c := connect(t, config)
	time.AfterFunc(100*time.Millisecond, func() { server.Fail(remoteserver.None) })
	c.echo("hi")
	if server.Runs() != 1 {
		t.Errorf("the tool ran %d times, want 1", server.Runs())
	}
}

func TestAClosedPortIsAPlainError(t *testing.T) {
	c := connect(t, Config{URL: "http://127.0.0.1:1/mcp?key=fake-key-in-url", Timing: Timing{Connect: time.Millisecond}})
	reply := c.expect(c.start(mcp.Initialize), "error", "no answer from 127.0.0.1:1")
	if bytes.Contains(reply, []byte("fake-key")) {
		t.Errorf("the error %s contains the key", reply)
	}
}

func TestBackOff(t *testing.T) {
	timing := Timing{}.withDefaults()
	for tries, seconds := range []float64{0.5, 1, 2, 4, 8, 16, 30, 30, 30, 30} {
		seen := map[time.Duration]bool{}
		for range 50 {
			delay := timing.delay(tries)
			seen[delay] = true
			if delay.Seconds() > seconds || delay.Seconds() < seconds*3/4 {
				t.Errorf("attempt %d: delay = %s, which is outside the expected range", tries, delay)
			}
		}
		if len(seen) == 1 {
			t.Errorf("the delay for attempt %d has no jitter", tries)
		}
	}
}

type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestListeningPausesAfterTenFailures(t *testing.T) {
	var gets atomic.Int32
	config := startScriptedServer(t, func(w http.ResponseWriter, r *http.Request, message frame.Value) {
		if r.Method == http.MethodGet {
			gets.Add(1)
			w.WriteHeader(http.StatusBadGateway)
		} else if message.Get("id") != nil {
			_, _ = w.Write(frame.ResultReply(message.Get("id"), frame.Value(initializeParams)))
		}
	})
	log := make(logLines, 10)
	config.Log = log
	c := connect(t, config).handshake()
	if line := <-log; !strings.Contains(line, "stopped listening") || gets.Load() != 1+maxTries {
		t.Errorf("after %d attempts the log says %s, want 1+maxTries and \"stopped listening\"", gets.Load(), line)
	}
	eventually(t, func() bool { return c.reply(c.start(mcp.Ping)) != nil && gets.Load() > 1+maxTries })
}

func TestAPausedStreamResumesWithoutRepeatingTheCall(t *testing.T) {
	var calls atomic.Int32
	config := startScriptedServer(t, func(w http.ResponseWriter, r *http.Request, message frame.Value) {
		w.Header().Set("Content-Type", eventStream)
		w.Header().Set(mcp.SessionHeader, "s")
		switch {
		case message.Get("method").Is(mcp.CallTool):
			calls.Add(1)
			fmt.Fprint(w, "id: e1\nretry: 1\ndata:\n\nid: e2\ndata: {")
		case r.Header.Get(lastEventHeader) == "e1" && r.Header.Get(mcp.SessionHeader) == "s":
			fmt.Fprint(w, `data: {"jsonrpc":"2.0","id":3,"result":{}}`+"\n\n")
		case message.Get("id") != nil:
			fmt.Fprintf(w, "data: %s\n\n", frame.ResultReply(message.Get("id"), frame.Value(initializeParams)))
		}
	})
	c := connect(t, config).handshake()
	c.expect(c.startTool("t", ""), "result")
	if calls.Load() != 1 {
		t.Errorf("the server got %d calls, want 1", calls.Load())
	}
}

func TestAResponseWithoutAReplyBecomesAnError(t *testing.T) {
	megabyte := strings.Repeat("x", 1<<20)
	for want, test := range map[string]struct {
		kind, body string
		times      int
	}{
		"without a reply to the request: <html>": {"text/html", "<html>", 1},
		"same key twice": {
			"application/json", `{"jsonrpc":"2.0","id":1,"result":{"a":1,"a":2}}`, 1,
		},
		"closed the stream":        {eventStream, ": nothing\n\n", 1},
		"over the limit of 64 MiB": {"application/json", megabyte, 65},
		"over the limit of":        {eventStream, megabyte, 65},
		"over the limit":           {eventStream, "data: " + megabyte + "\n", 65},
	} {
		c := connect(t, startScriptedServer(t, func(w http.ResponseWriter, _ *http.Request, _ frame.Value) {
			w.Header().Set("Content-Type", test.kind)
			for range test.times {
				_, _ = io.WriteString(w, test.body)
			}
		}))
		c.expect(c.startTool("t", ""), "error", want)
	}
}

func FuzzEventsDoNotDependOnHowTheyArrive(f *testing.F) {
	f.Add("id: 1\r\ndata: a\r\n\r\ndata\rdata:b\r\r\nevent: e\n\n\r")
	f.Fuzz(func(t *testing.T, stream string) {
		read := func(in io.Reader) (events string) {
			var position streamPosition
			_ = readEvents(in, &position, func(kind string, data []byte) error {
				events += fmt.Sprintf("%q %q\n", kind, data)
				return nil
			})
			return events + position.lastID
		}
		plain := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(stream)
		got, want := read(iotest.OneByteReader(strings.NewReader(stream))), read(strings.NewReader(plain))
		if got != want || read(strings.NewReader(stream)) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}
