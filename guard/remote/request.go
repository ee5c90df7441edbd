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

	"mcpm/spec/remedy"

	"mcpm/guard/frame"
)

// lingering is how long a stream may stay open after its reply. One that ends by itself leaves its connection fit
// for use.
const lingering = time.Second

const checkEffect = "It may have run there, so it was not sent again: check before you repeat it"

// request sees a client's request through to its one reply.
func (b *bridge) request(c *call) {
	defer b.watch(c)()
	err := b.route(c)
	if b.calls.drop(c) {
		c.finish(b.failure(c, cmp.Or(context.Cause(c.life), err)))
	}
	<-c.life.Done()
}

// failure keeps a JSON-RPC error that came with an HTTP one, since a client acts on its code.
func (b *bridge) failure(c *call, err error) frame.Value {
	code := codeFailed
	if refused, ok := errors.AsType[*statusError](err); ok {
		if refused.problem != nil {
			b.tools.noteError(refused.problem)
			return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":%s}`, c.ID, refused.problem)
		}
		if c.Method == methodDiscover && refused.status/100 == 4 {
			code = codeNoMethod
		}
	}
	return frame.ErrorReply(c.ID, code, "mcpm: "+err.Error())
}

func (b *bridge) route(c *call) error {
	switch {
	case c.life.Err() != nil:
		return context.Cause(c.life)
	case c.Method == methodInitialize:
		return b.handshake(c)
	case c.Method == methodDiscover && b.legacy.Load():
		return &statusError{status: http.StatusNotFound, text: "the server speaks legacy SSE, which starts with initialize"}
	case c.revision != "" && !b.legacy.Load():
		return b.exchange(c, &session{life: b.life})
	}
	for again := true; ; again = false {
		s, err := b.session(c.life)
		if err == nil {
			err = b.exchange(c, s)
		}
		if !again || !errors.Is(err, errSessionLost) {
			return err
		}
	}
}

// exchange sends a call in a session, and returns when the call is over or can no longer be answered.
func (b *bridge) exchange(c *call, s *session) error {
	header, err := b.headerFor(c, s)
	if err != nil {
		return err
	}
	c.session.Store(s)
	// The reply ends the call, but should not cut the connection.
	ctx, cancel := context.WithCancelCause(b.life)
	var answered atomic.Bool
	context.AfterFunc(c.life, func() {
		if answered.Load() {
			time.AfterFunc(lingering, func() { cancel(errFinished) })
		} else {
			cancel(context.Cause(c.life))
		}
	})
	response, err := b.post(ctx, s, header, c.Message, c.isQuery())
	if err != nil {
		return err
	}
	if c.Method == methodInitialize && s.endpoint == nil {
		s.id.Store(new(response.Header.Get(sessionHeader)))
	}
	if s.endpoint != nil || response.StatusCode == http.StatusAccepted && s.listening.Load() {
		snippet(response)
		return b.awaitOnStream(c, s)
	}
	broke := make(chan error, 1)
	b.background.Go(func() {
		broke <- b.readReply(ctx, c, s, response, &answered)
	})
	select {
	case <-c.life.Done():
		return context.Cause(c.life)
	case err := <-broke:
		return err
	}
}

func (b *bridge) awaitOnStream(c *call, s *session) error {
	select {
	case <-c.life.Done():
		return context.Cause(c.life)
	case <-s.life.Done():
		return b.brokeOff(c, context.Cause(s.life))
	}
}

// readReply hands on all that a response holds. Its error counts only if the call is still waiting.
func (b *bridge) readReply(
	ctx context.Context, c *call, s *session, response *http.Response, answered *atomic.Bool,
) error {
	receive := func(payload []byte) {
		b.receive(s, payload, func(settled *call) { answered.CompareAndSwap(false, settled == c) })
	}
	response.Body = heardBody{response.Body, &c.heard}
	if !isEventStream(response) {
		defer response.Body.Close()
		body, err := readBody(response)
		if err != nil {
			return b.brokeOff(c, err)
		}
		receive(body)
		return remedy.With(fmt.Errorf("%s answered HTTP %d without a reply to the request: %s", b.host(),
			response.StatusCode, b.excerpt(string(body[:min(len(body), maxErrorBody)]))),
			"Check that url in the stack is that of an MCP server")
	}
	var at position
	for tries := 0; ; tries++ {
		before := at.lastID
		err := readEvents(response.Body, &at, onMessage(receive))
		response.Body.Close()
		if at.lastID != before {
			tries = 0
		}
		resumable := b.Resume && at.lastID != "" && c.revision == "" && !errors.Is(err, errTooLarge)
		if !resumable || c.life.Err() != nil || tries == maxTries || !sleep(ctx, b.pause(at, tries)) {
			return b.brokeOff(c, err)
		}
		response, err = b.openStream(ctx, s, at, b.Timing.MaxDelay)
		if err != nil {
			return b.brokeOff(c, err)
		}
		response.Body = heardBody{response.Body, &c.heard}
	}
}

// brokeOff hides its cause from errors.Is, since the request did reach the server and must not be sent again.
func (b *bridge) brokeOff(c *call, cause error) error {
	return remedy.With(fmt.Errorf("the answer of %s broke off: %s", b.host(), b.excerpt(cause.Error())),
		"%s", advice(c.isQuery()))
}

func advice(isQuery bool) string {
	if isQuery {
		return "Check the server, then try again"
	}
	return checkEffect
}

// heardBody notes that bytes came.
type heardBody struct {
	io.ReadCloser
	heard *atomic.Bool
}

func (h heardBody) Read(p []byte) (int, error) {
	n, err := h.ReadCloser.Read(p)
	if n > 0 {
		h.heard.Store(true)
	}
	return n, err
}
