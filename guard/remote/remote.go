// Package remote is a bridge: it speaks stdio to an MCP client and HTTP to the server, in every revision of the
// protocol. It inspects nothing, and passes payloads on as they came but for line breaks.
//
// Every request gets one reply, the server's or an error. A request that may have an effect is sent again only
// when the server cannot have run it. A body or an event may be as long as a frame, [frame.MaxSize].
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

	"mcpm/guard/remote/web"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// Config describes a server.
type Config struct {
	URL string
	// Transport, unless it is SSE, is Streamable HTTP with legacy SSE to fall back on.
	Transport stack.Transport
	// Headers may hold secrets: their values are in no error and no log.
	Headers map[string]string
	// TLSPin, if set, is the server's key as [web.ParsePin] reads it. The chain is checked too.
	TLSPin string
	// Resume lets a broken stream go on from its last event, in the same session.
	Resume  bool
	Network web.Network
	// Tokens may be nil. It is not used if Headers has an Authorization.
	Tokens Tokens
	// Log, which may be nil, takes a line for each trouble that no reply can carry.
	Log    io.Writer
	Timing Timing
}

// Tokens is a sign-in to the server.
type Tokens interface {
	// Token returns the bearer token, or "" to send none.
	Token(ctx context.Context) string
	// Refused takes a 401 or 403 to a request with that token, and reports whether there is a better one now.
	Refused(ctx context.Context, token string, response *http.Response) (bool, error)
	// GiveUp is the error for a server that has refused the better ones too.
	GiveUp(ctx context.Context, response *http.Response) error
	// Secrets returns the values that no message may show.
	Secrets() []string
}

// Timing says how long the bridge waits. A zero field has its default.
type Timing struct {
	// FirstDelay (500 ms) doubles up to MaxDelay (30 s) between tries to connect, each less up to a quarter by chance.
	FirstDelay, MaxDelay time.Duration
	// Patience (4 s) is how long a request waits for a server that cannot be reached.
	Patience time.Duration
	// Stall (1 min) is how long a handshake or a list may take. Any other request that is silent for
	// so long goes on while the server answers a ping within as long again.
	Stall time.Duration
	// Longest (1 h) ends any request but a subscription.
	Longest time.Duration
	// Parting (10 s) is how long replies may take once the client has hung up.
	Parting time.Duration
}

// maxTries is how often in a row the bridge connects again.
const maxTries = 10

func (t Timing) withDefaults() Timing {
	return Timing{
		cmp.Or(t.FirstDelay, 500*time.Millisecond), cmp.Or(t.MaxDelay, 30*time.Second),
		cmp.Or(t.Patience, 4*time.Second), cmp.Or(t.Stall, time.Minute), cmp.Or(t.Longest, time.Hour),
		cmp.Or(t.Parting, 10*time.Second),
	}
}

func (t Timing) delay(tries int) time.Duration {
	full := min(t.FirstDelay<<tries, t.MaxDelay)
	return full - rand.N(full/4+1)
}

// sleep reports whether it slept to the end.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}

// Bridge carries frames, one a line, between a client and the server. When in ends, it delivers the replies
// that come in time, ends the session and returns nil. An error before it has read anything is one in the Config.
// If ctx ends first, a read of in may outlast it; a write to out is always waited for.
func Bridge(ctx context.Context, config Config, in io.Reader, out io.Writer) error {
	b, err := newBridge(config, out)
	if err != nil {
		return err
	}
	defer b.web.Close()
	return b.run(ctx, in)
}

// headersOf refuses what could not be sent, or would contradict the protocol's own headers.
func headersOf(given map[string]string) (http.Header, error) {
	header := http.Header{}
	for name, value := range given {
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			return nil, remedy.With(errors.New("the name of a header has a character that HTTP does not allow"),
				"Correct headers in the stack")
		case !httpguts.ValidHeaderFieldValue(value):
			return nil, remedy.With(fmt.Errorf("the value of the header %s has a line break or a control character", name),
				"Correct it, or the secret in it")
		}
		header.Set(name, value)
	}
	for _, name := range []string{sessionHeader, methodHeader, nameHeader, lastEventHeader} {
		if _, ok := header[name]; ok {
			return nil, remedy.With(fmt.Errorf("the header %s belongs to the protocol", name),
				"Take it out of headers in the stack")
		}
	}
	return header, nil
}
