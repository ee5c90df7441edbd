package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/spec/remedy"
)

// withStallTimeout limits a step that the server should answer quickly.
func (b *bridge) withStallTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, b.Timing.Stall, b.stallError())
}

func (b *bridge) stallError() error {
	return remedy.With(fmt.Errorf("%s gave no answer in %s", b.host(), b.Timing.Stall), adviceTryAgain)
}

// watchForStall fails a call if the server has stalled. It pings the server to tell a slow call from a stall.
func (b *bridge) watchForStall(c *call) (stop func()) {
	start := time.Now()
	b.background.Add(1)
	timer := time.AfterFunc(b.Timing.Stall, func() {
		defer b.background.Done()
		if c.isQuickAndHarmless() {
			c.end(b.stallError())
		}
		for ok := c.ctx.Err() == nil; ok; ok = sleep(c.ctx, b.Timing.Stall) {
			switch {
			case c.Method != mcp.Listen && time.Since(start) >= b.Timing.MaxRequest:
				b.abort(c, remedy.With(fmt.Errorf("%s did not finish the request in %s", b.host(), b.Timing.MaxRequest),
					adviceMayHaveRun))
			case !c.progressed.Swap(false) && !b.isAlive(c) && !c.progressed.Load():
				b.abort(c, remedy.With(fmt.Errorf("%s has stalled: it answers neither the request nor a ping", b.host()),
					adviceMayHaveRun))
			}
		}
	})
	return func() {
		if timer.Stop() {
			b.background.Done()
		}
	}
}

// abort fails a call and, if it is in a session, asks the server to stop working on it.
func (b *bridge) abort(c *call, cause error) {
	c.end(cause)
	if s := c.session.Load(); s != nil && c.revision == "" && errors.Is(context.Cause(c.ctx), cause) {
		notification := frame.Request(nil, mcp.Cancelled, fmt.Appendf(nil, `{"requestId":%s}`, c.ID))
		_ = b.sendOneWay(b.ctx, s, frame.Message{Raw: notification, Method: mcp.Cancelled})
	}
}

// isAlive pings the server. An HTTP error also counts as a sign of life, unless it says that the session is gone or is
// a 5xx, which a gateway may send.
func (b *bridge) isAlive(c *call) bool {
	ctx, cancel := b.withStallTimeout(c.ctx)
	defer cancel()
	method := mcp.Ping
	if c.revision != "" { // The request is stateless.
		method = mcp.Discover
	}
	s := c.session.Load()
	if s == nil {
		return true // The call is still waiting for a session, and that wait has its own timeout.
	}
	_, err := b.sendOwnRequest(ctx, s, method, ownParams(c))
	statusErr, ok := errors.AsType[*statusError](err)
	return err == nil || ok && statusErr.status < http.StatusInternalServerError
}
