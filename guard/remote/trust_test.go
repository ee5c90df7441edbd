package remote

import (
	"bytes"
	"context"
	"errors"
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

const fakeKey = "fake-" + "key-0123456789"

func TestHeadersAreSentAndNeverShown(t *testing.T) {
	_, config := startServer(t, remoteserver.Options{Key: fakeKey})
	config.Headers = map[string]string{"authorization": "Bearer " + fakeKey}
	connect(t, config).handshake().echo("hi")

	config.Headers = map[string]string{"authorization": "Bearer wrong-" + fakeKey}
	c := connect(t, config)
	c.expect(c.start(mcp.Initialize), "error", "HTTP 401: not a key of ours: [secret]")
}

func TestAnErrorBodyIsShortPrintableText(t *testing.T) {
	for _, body := range []string{
		"\x1b[2J\u202e" + fakeKey + strings.Repeat("long ", 1e5),
		`{"jsonrpc":"2.0","id":1,"error":{"code":-32603,"message":"no","data":"` + fakeKey + `"}}`,
	} {
		config := startScriptedServer(t, func(w http.ResponseWriter, _ *http.Request, _ frame.Value) {
			http.Error(w, body, http.StatusInternalServerError)
		})
		config.Headers = map[string]string{"X-Key": fakeKey}
		c := connect(t, config)
		reply := c.expect(c.startTool("t", ""), "error", "HTTP 500")
		text := reply.Get("error").Get("message").Text()
		if len(text) > 500 || strings.ContainsAny(text, "\x1b\u202e") || bytes.Contains(reply, []byte(fakeKey)) {
			t.Errorf("error reply = %q, want short printable text without the key", reply)
		}
	}
}

func TestAKeyInTheURLIsNotShown(t *testing.T) {
	config := startScriptedServer(t, func(w http.ResponseWriter, r *http.Request, _ frame.Value) {
		http.Error(w, "Cannot POST "+r.RequestURI, http.StatusNotFound)
	})
	config.URL += "/in-path-" + fakeKey + "?key=fake-in-query"
	c := connect(t, config)
	c.expect(c.start(mcp.Initialize), "error", "Cannot POST /mcp/[secret]?key=[secret]")
}

func TestAProtocolErrorKeepsItsCode(t *testing.T) {
	const problem = `{"code":-32022,"message":"no","data":{"supported":["2027-01-01"]}}`
	c := connect(t, startScriptedServer(t, func(w http.ResponseWriter, r *http.Request, _ frame.Value) {
		if r.Method != http.MethodPost {
			t.Error("the bridge fell back to legacy SSE")
		}
		http.Error(w, `{"jsonrpc":"2.0","id":null,"error":`+problem+`}`, http.StatusBadRequest)
	}))
	c.expect(c.start(mcp.Discover, statelessMeta), "error", problem)
	c.expect(c.start(mcp.Initialize), "error", problem)
}

func TestRedirectsAndForeignEndpointsAreNotFollowed(t *testing.T) {
	elsewhere := startScriptedServer(t, func(http.ResponseWriter, *http.Request, frame.Value) {
		t.Error("a request went to the other server")
	})
	for _, status := range []int{301, 302, 303, 307, 308} {
		for _, target := range []string{elsewhere.URL, "/other", "/mcp/?x"} {
			c := connect(t, startScriptedServer(t, func(w http.ResponseWriter, r *http.Request, _ frame.Value) {
				if r.RequestURI != "/mcp" {
					t.Errorf("a request went to %s, want /mcp", r.RequestURI)
				}
				http.Redirect(w, r, target, status)
			}))
			c.expect(c.start(mcp.Initialize), "error", "No redirect is followed")
		}
	}
	config := startScriptedServer(t, func(w http.ResponseWriter, _ *http.Request, _ frame.Value) {
		w.Header().Set("Content-Type", eventStream)
		fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", elsewhere.URL)
	})
	config.Transport = stack.TransportSSE
	c := connect(t, config)
	c.expect(c.start(mcp.Initialize), "error", "different origin")
}

func TestAFinalSlashIsTheSameResource(t *testing.T) {
	c := connect(t, startScriptedServer(t, func(w http.ResponseWriter, r *http.Request, message frame.Value) {
		if r.URL.Path == "/mcp" {
			http.Redirect(w, r, "/mcp/", http.StatusTemporaryRedirect)
			return
		}
		_, _ = w.Write(frame.ResultReply(message.Get("id"), frame.Value("{}")))
	}))
	c.expect(c.startTool("t", ""), "result")
}

func TestBothThePinAndTheChainAreChecked(t *testing.T) {
	server, config := startServer(t, remoteserver.Options{TLS: true})
	for _, pin := range []string{server.Pin(), strings.Replace(server.Pin(), ":", "//", 1)} {
		config.TLSPin = pin
		connect(t, config).handshake().finish()
	}
	before := len(server.Requests())
	config.TLSPin = "sha256:" + strings.Repeat("A", 43) + "="
	c := connect(t, config)
	c.expect(c.start(mcp.Initialize), "error", server.Pin(), "not the one in tls_pin")
	c = connect(t, Config{URL: server.URL, TLSPin: server.Pin()})
	c.expect(c.start(mcp.Initialize), "error", "cannot trust", "SSL_CERT_FILE")
	if len(server.Requests()) != before {
		t.Error("a request was sent although the TLS check should fail")
	}
}

// signedOut is the Tokens of a user who has not signed in.
type signedOut struct{ Tokens }

func (signedOut) Token(context.Context) string { return "" }
func (signedOut) Secrets() []string            { return nil }
func (signedOut) Refused(context.Context, string, *http.Response) (bool, error) {
	return false, errors.New("it needs a sign-in\nRun `mcpm login docs`")
}

func TestARefusedKeyIsNotTakenForAMissingSignIn(t *testing.T) {
	config := startScriptedServer(t, func(w http.ResponseWriter, _ *http.Request, _ frame.Value) {
		w.WriteHeader(http.StatusUnauthorized)
	})
	config.Tokens = signedOut{}
	for _, config.Headers = range []map[string]string{nil, {"X-Api-Key": fakeKey}} {
		c := connect(t, config)
		reply := c.expect(c.start("tools/list"), "error", "mcpm login docs")
		if strings.Contains(string(reply), "check its secret") != (config.Headers != nil) {
			t.Errorf("headers %v: reply = %s, want advice about the secret only if there are headers", config.Headers, reply)
		}
	}
}

func TestABadConfigIsRefusedWithoutQuotingSecrets(t *testing.T) {
	const closed = "http://127.0.0.1:1"
	for want, config := range map[string]Config{
		"loopback only":       {URL: "http://mcp.example/" + fakeKey},
		"not a URL":           {URL: "https://mcp.example/%zz" + fakeKey},
		"user name":           {URL: "https://me:" + fakeKey + "@mcp.example"},
		"line break":          {URL: closed, Headers: map[string]string{"X-Key": fakeKey + "\r\nX: 1"}},
		"does not allow":      {URL: closed, Headers: map[string]string{"X: " + fakeKey: ""}},
		"set by the protocol": {URL: closed, Headers: map[string]string{"mcp-name": fakeKey}},
		"not the digest":      {URL: "https://127.0.0.1:1", TLSPin: "sha256:AAAA"},
		"without TLS":         {URL: closed, TLSPin: "sha256:" + strings.Repeat("A", 43) + "="},
	} {
		err := Bridge(t.Context(), config, strings.NewReader(""), io.Discard)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), fakeKey) {
			t.Errorf("want an error with %s and without the key, got %v", want, err)
		}
	}
}
