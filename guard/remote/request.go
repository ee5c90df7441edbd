package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/spec/remedy"
)

// streamGrace is how long a stream may stay open after its reply. If the server closes it in that time, the
// connection can be reused.
const streamGrace = time.Second

const (
	adviceMayHaveRun = "It may have run there, so it was not sent again: check before you repeat it"
	adviceTryAgain   = "Check the server, then try again"
)

// request sends a client's request, and makes sure that it gets exactly one reply.
func (b *bridge) request(c *call) {
	defer b.watchForStall(c)()
	err := b.route(c)
	if b.calls.remove(c) {
		c.finish(b.errorReply(c, cmp.Or(context.Cause(c.ctx), err)))
	}
	<-c.ctx.Done()
}

// errorReply turns an error into the reply to a call. It keeps a JSON-RPC error from the body of an HTTP error,
// because clients act on its code.
func (b *bridge) errorReply(c *call, err error) frame.Value {
	code := mcp.CodeServerError
	if statusErr, ok := errors.AsType[*statusError](err); ok {
		if statusErr.rpcError != nil {
			b.tools.clearIfStale(statusErr.rpcError)
			return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":%s}`, c.ID, statusErr.rpcError)
		}
		// A 4xx for this method means an older server. This code makes the client fall back to the handshake.
		if c.Method == mcp.Discover && statusErr.status/100 == 4 {
			code = mcp.CodeMethodNotFound
		}
	}
	return frame.ErrorReply(c.ID, code, "mcpm: "+err.Error())
}

// route sends a call in the session that it needs. If the server has lost that session, it tries once more in a new
// session.
func (b *bridge) route(c *call) error {
	switch {
	case c.ctx.Err() != nil:
		return context.Cause(c.ctx)
	case c.Method == mcp.Initialize:
		return b.handshake(c)
	case c.Method == mcp.Discover && b.legacy.Load():
		return &statusError{
			status: http.StatusNotFound, message: errors.New("the server speaks legacy SSE, which starts with initialize"),
		}
	case c.revision != "" && !b.legacy.Load(): // A call that names its own revision is stateless, and needs no session.
		return b.exchange(c, &session{ctx: b.ctx})
	}
	for mayRetry := true; ; mayRetry = false {
		s, err := b.session(c.ctx)
		if err == nil {
			err = b.exchange(c, s)
		}
		if !mayRetry || !errors.Is(err, errSessionLost) {
			return err
		}
	}
}

// exchange sends a call in a session, and returns when the call has ended or can no longer be answered.
func (b *bridge) exchange(c *call, s *session) error {
	header, err := b.headerFor(c, s)
	if err != nil {
		return err
	}
	c.session.Store(s)
	// Use a separate context, so that the reply ends the call without closing the connection at once.
	ctx, cancel := context.WithCancelCause(b.ctx)
	var answered atomic.Bool
	context.AfterFunc(c.ctx, func() {
		if answered.Load() {
			time.AfterFunc(streamGrace, func() { cancel(errFinished) })
		} else {
			cancel(context.Cause(c.ctx))
		}
	})
	response, err := b.post(ctx, s, header, c.Message, c.isQuickAndHarmless())
	if err != nil {
		return err
	}
	if c.Method == mcp.Initialize && s.endpoint == nil {
		s.id.Store(new(response.Header.Get(mcp.SessionHeader)))
	}
	// In a legacy SSE session, which has an endpoint, every reply comes on the event stream.
	if s.endpoint != nil || response.StatusCode == http.StatusAccepted && s.listening.Load() {
		readAndClose(response)
		return b.awaitOnStream(c, s)
	}
	readDone := make(chan error, 1)
	b.background.Go(func() {
		readDone <- b.readReply(ctx, c, s, response, &answered)
	})
	select {
	case <-c.ctx.Done():
		return context.Cause(c.ctx)
	case err := <-readDone:
		return err
	}
}

// awaitOnStream waits for a reply that will arrive on the session's event stream instead of in the response.
func (b *bridge) awaitOnStream(c *call, s *session) error {
	select {
	case <-c.ctx.Done():
		return context.Cause(c.ctx)
	case <-s.ctx.Done():
		return b.interruptedError(c, context.Cause(s.ctx))
	}
}

// readReply forwards every message in a response, and sets answered when the call's reply arrives. Its error matters
// only if the call is still unanswered.
func (b *bridge) readReply(
	ctx context.Context, c *call, s *session, response *http.Response, answered *atomic.Bool,
) error {
	receive := func(payload []byte) {
		b.receive(s, payload, func(finished *call) { answered.CompareAndSwap(false, finished == c) })
	}
	response.Body = progressBody{response.Body, &c.progressed}
	if !isEventStream(response) {
		defer response.Body.Close()
		body, err := readBody(response)
		if err != nil {
			return b.interruptedError(c, err)
		}
		receive(body)
		return remedy.With(fmt.Errorf("%s answered HTTP %d without a reply to the request: %s", b.host(),
			response.StatusCode, b.excerpt(string(body[:min(len(body), maxErrorBody)]))),
			"Check that url in the stack points to an MCP server")
	}
	var position streamPosition
	for tries := 0; ; tries++ {
		before := position.lastID
		err := readEvents(response.Body, &position, onMessage(receive))
		response.Body.Close()
		if position.lastID != before {
			tries = 0
		}
		// Only a stream with event ids, in a revision that has sessions, can be resumed.
		resumable := position.lastID != "" && c.revision == "" && !errors.Is(err, errTooLarge)
		if !resumable || c.ctx.Err() != nil || tries == maxTries || !sleep(ctx, b.reconnectDelay(position, tries)) {
			return b.interruptedError(c, err)
		}
		response, err = b.openStream(ctx, s, position, b.Timing.MaxDelay)
		if err != nil {
			return b.interruptedError(c, err)
		}
		response.Body = progressBody{response.Body, &c.progressed}
	}
}

// interruptedError reports a response that ended early. It does not wrap cause, because the request reached the
// server and errors.Is must not make a caller resend it.
func (b *bridge) interruptedError(c *call, cause error) error {
	return remedy.With(fmt.Errorf("the response from %s was interrupted: %s", b.host(), b.excerpt(cause.Error())),
		"%s", retryAdvice(c.isQuickAndHarmless()))
}

// retryAdvice tells the user whether a request that failed half-way can simply be sent again.
func retryAdvice(canRepeat bool) string {
	if canRepeat {
		return adviceTryAgain
	}
	return adviceMayHaveRun
}

// progressBody sets a flag whenever bytes are read.
type progressBody struct {
	io.ReadCloser
	progressed *atomic.Bool
}

func (b progressBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if n > 0 {
		b.progressed.Store(true)
	}
	return n, err
}
