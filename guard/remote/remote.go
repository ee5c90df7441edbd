// Package remote bridges an MCP client that speaks stdio to a server that speaks HTTP, in every revision of the
// protocol. It inspects nothing, and forwards messages unchanged except for line breaks. It does not use an MCP
// SDK, because an SDK drops the fields that it does not know.
//
// Every request gets exactly one reply, either the server's or an error. A request that may have side effects is
// resent only if the server cannot have run it. A body or an event may be up to [frame.MaxSize] bytes long.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"time"

	"golang.org/x/net/http/httpguts"

	"mcpm/guard/mcp"
	"mcpm/guard/remote/web"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// Config describes a remote server.
type Config struct {
	URL string
	// Transport may select legacy SSE. Any other value means Streamable HTTP, with legacy SSE as the fallback.
	Transport stack.Transport
	// Headers may hold secrets, so their values never appear in an error or a log.
	Headers map[string]string
	// TLSPin, if set, pins the server's key, in the format of [web.ParsePin]. The certificate chain is still verified.
	TLSPin  string
	Network web.Network
	// Tokens may be nil. It is ignored if Headers sets Authorization.
	Tokens Tokens
	// Log, if not nil, receives a line for each problem that cannot be reported in a reply.
	Log    io.Writer
	Timing Timing
}

// Tokens supplies the OAuth tokens for a server.
type Tokens interface {
	// Token returns the bearer token, or "" to send none.
	Token(ctx context.Context) string
	// Refused is called with the 401 or 403 response to a request that used token. It reports whether a new token is
	// available.
	Refused(ctx context.Context, token string, response *http.Response) (bool, error)
	// GiveUp returns the error to report when the server has refused the new tokens too.
	GiveUp(ctx context.Context, response *http.Response) error
	// Secrets returns the values that must not appear in any message.
	Secrets() []string
}

// Timing says how long the bridge waits. A zero field takes the default that is given in parentheses.
type Timing struct {
	// The delay between connection attempts starts at FirstDelay (500 ms) and doubles up to MaxDelay (30 s). Each
	// delay is randomly shortened by up to a quarter.
	FirstDelay, MaxDelay time.Duration
	// Connect (4 s) is how long a request keeps trying to reach the server.
	Connect time.Duration
	// Stall (1 min) is how long a handshake or a list may take. When any other request is silent for this long, the
	// bridge pings the server, and fails the request unless the ping is answered within the same time.
	Stall time.Duration
	// MaxRequest (1 h) limits every request except a subscription.
	MaxRequest time.Duration
	// Drain (10 s) is how long replies may take after the client has disconnected.
	Drain time.Duration
}

// maxTries is how many times in a row the bridge tries to reconnect.
const maxTries = 10

func (t Timing) withDefaults() Timing {
	return Timing{
		cmp.Or(t.FirstDelay, 500*time.Millisecond), cmp.Or(t.MaxDelay, 30*time.Second),
		cmp.Or(t.Connect, 4*time.Second), cmp.Or(t.Stall, time.Minute), cmp.Or(t.MaxRequest, time.Hour),
		cmp.Or(t.Drain, 10*time.Second),
	}
}

// delay returns the back-off delay after the given number of failed attempts.
func (t Timing) delay(tries int) time.Duration {
	full := min(t.FirstDelay<<tries, t.MaxDelay)
	return full - rand.N(full/4+1)
}

// sleep waits for the given time, and returns false if ctx is cancelled first.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}

// Bridge carries frames, one per line, between a client and the server. When in ends, it delivers the replies that
// arrive in time, ends the session and returns nil. An error returned before anything is read means that config is
// invalid.
//
// If ctx is cancelled, a read of in may still be blocked when Bridge returns, but no write to out is in progress.
func Bridge(ctx context.Context, config Config, in io.Reader, out io.Writer) error {
	b, err := newBridge(config, out)
	if err != nil {
		return err
	}
	defer b.web.Close()
	return b.run(ctx, in)
}

// parseHeaders validates the configured headers. It refuses those that HTTP cannot carry or that the protocol sets
// itself.
func parseHeaders(configured map[string]string) (http.Header, error) {
	header := http.Header{}
	for name, value := range configured {
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			return nil, remedy.With(errors.New("the name of a header has a character that HTTP does not allow"),
				"Correct headers in the stack")
		case !httpguts.ValidHeaderFieldValue(value):
			return nil, remedy.With(fmt.Errorf("the value of the header %s has a line break or a control character", name),
				"Correct the value, or the secret that it refers to")
		}
		header.Set(name, value)
	}
	for _, name := range []string{mcp.SessionHeader, mcp.MethodHeader, mcp.NameHeader, lastEventHeader} {
		if _, ok := header[name]; ok {
			return nil, remedy.With(fmt.Errorf("the header %s is set by the protocol", name),
				"Remove it from headers in the stack")
		}
	}
	return header, nil
}
