package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mcpm/guard/frame"
	"mcpm/guard/remote/web"
	"mcpm/testscripts/remoteserver"
)

const (
	initializeParams = `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`
	statelessMeta    = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	// stuckTimeout is how long a test waits before it decides that the bridge is stuck.
	stuckTimeout = 20 * time.Second
)

var quickTiming = Timing{FirstDelay: 5 * time.Millisecond, MaxDelay: 40 * time.Millisecond}

// client is the stdio end of a running bridge.
type client struct {
	t      testing.TB
	in     io.WriteCloser
	lines  chan frame.Value
	done   chan error
	lastID int
	// meta is put in every request's parameters.
	meta string
	// others holds the frames that arrived while the test was waiting for a different one.
	others []frame.Value
}

func connect(t testing.TB, config Config) *client {
	inR, inW := io.Pipe()
	outR, outW := io.Pipe()
	c := &client{t: t, in: inW, lines: make(chan frame.Value, 1000), done: make(chan error, 1)}
	if config.Timing == (Timing{}) {
		config.Timing = quickTiming
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		c.done <- Bridge(ctx, config, inR, outW)
		close(c.done)
		_, _ = inR.Close(), outW.Close()
	}()
	go func() {
		defer close(c.lines)
		for lines := bufio.NewReader(outR); ; {
			line, err := lines.ReadBytes('\n')
			if err != nil {
				return
			}
			c.lines <- line[:len(line)-1]
		}
	}()
	t.Cleanup(func() {
		cancel()
		if err := <-c.done; err != nil && !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	})
	return c
}

func startServer(t testing.TB, options remoteserver.Options) (*remoteserver.Server, Config) {
	server := remoteserver.Start(options)
	t.Cleanup(server.Close)
	config := Config{URL: server.URL}
	if options.TLS {
		path := filepath.Join(t.TempDir(), "ca.pem")
		if err := os.WriteFile(path, server.Certificate(), 0o600); err != nil {
			t.Fatal(err)
		}
		config.Network = web.Network{Authorities: []string{path}}
	}
	return server, config
}

// startScriptedServer starts a server that can misbehave in ways that no SDK would. The handler gets the posted
// message, if any.
func startScriptedServer(t testing.TB, handler func(http.ResponseWriter, *http.Request, frame.Value)) Config {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		message, _ := frame.Parse(body)
		handler(w, r, message)
	}))
	t.Cleanup(server.Close)
	return Config{URL: server.URL + "/mcp"}
}

func (c *client) write(line string) {
	c.t.Helper()
	if _, err := io.WriteString(c.in, line+"\n"); err != nil {
		c.t.Fatal(err, <-c.done)
	}
}

// start sends a request with the given members as its parameters, and returns its id.
func (c *client) start(method string, members ...string) string {
	c.lastID++
	if c.meta != "" {
		members = append(members, c.meta)
	}
	c.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":{%s}}`, c.lastID, method,
		strings.Join(members, ",")))
	return fmt.Sprint(c.lastID)
}

func (c *client) startTool(name, arguments string) string {
	return c.start("tools/call", fmt.Sprintf(`"name":%q,"arguments":{%s}`, name, arguments))
}

func (c *client) await(wanted func(frame.Value) bool) frame.Value {
	c.t.Helper()
	for i, line := range c.others {
		if wanted(line) {
			c.others = append(c.others[:i], c.others[i+1:]...)
			return line
		}
	}
	for deadline := time.After(stuckTimeout); ; {
		select {
		case line, ok := <-c.lines:
			if !ok {
				c.t.Fatalf("the bridge ended: %v; it wrote %s", <-c.done, c.others)
			}
			if wanted(line) {
				return line
			}
			c.others = append(c.others, line)
		case <-deadline:
			c.t.Fatalf("timed out waiting for a frame; the bridge wrote %s", c.others)
		}
	}
}

func (c *client) reply(id string) frame.Value {
	c.t.Helper()
	return c.await(func(line frame.Value) bool { return string(line.Get("id")) == id && line.Get("method") == nil })
}

func (c *client) awaitMethod(method string) frame.Value {
	c.t.Helper()
	return c.await(func(line frame.Value) bool { return line.Get("method").Is(method) })
}

// expect checks that the reply has the given part, "result" or "error", and that it contains all the texts.
func (c *client) expect(id, part string, texts ...string) frame.Value {
	c.t.Helper()
	reply := c.reply(id)
	for _, text := range append(texts, "{") {
		if !strings.Contains(string(reply.Get(part)), text) {
			c.t.Fatalf("want a %s that contains %q, got %.600s", part, text, reply)
		}
	}
	return reply
}

// handshake sends the handshake without waiting between its frames, as a script would.
func (c *client) handshake() *client {
	c.t.Helper()
	id := c.start("initialize", initializeParams[1:len(initializeParams)-1])
	c.write(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	ping := c.start("ping")
	c.expect(id, "result")
	c.expect(ping, "result")
	return c
}

func (c *client) echo(text string) {
	c.t.Helper()
	c.expect(c.startTool("echo", fmt.Sprintf(`"text":%q`, text)), "result", text)
}

// finish closes the input, and returns the frames that the test did not wait for.
func (c *client) finish() []frame.Value {
	c.t.Helper()
	c.in.Close()
	select {
	case err := <-c.done:
		if err != nil {
			c.t.Fatal(err)
		}
	case <-time.After(stuckTimeout):
		c.t.Fatal("timed out waiting for the bridge to end")
	}
	for line := range c.lines {
		c.others = append(c.others, line)
	}
	return c.others
}

func eventually(t testing.TB, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Since(start) > stuckTimeout {
			t.Fatal("timed out waiting for the condition")
		}
	}
}

func requestsWithMethod(server *remoteserver.Server, method string) (requests []remoteserver.Request) {
	for _, request := range server.Requests() {
		if request.Method == method {
			requests = append(requests, request)
		}
	}
	return requests
}

// forEachServerKind runs a test against each kind of server, with a client that is ready to call tools.
func forEachServerKind(t *testing.T, timing Timing, test func(*testing.T, *remoteserver.Server, *client)) {
	for name, options := range map[string]remoteserver.Options{
		"sessions": {}, "json": {JSON: true}, "http2": {TLS: true}, "legacy": {Transport: remoteserver.Legacy},
		"stateless": {Transport: remoteserver.Stateless}, "modern": {Transport: remoteserver.Stateless},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, config := startServer(t, options)
			config.Timing = timing
			c := connect(t, config)
			if name == "modern" {
				c.meta = statelessMeta
			} else {
				c.handshake()
			}
			test(t, server, c)
		})
	}
}
