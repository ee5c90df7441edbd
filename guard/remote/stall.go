package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"mcpm/guard/frame"
	"mcpm/spec/remedy"
)

// briefly bounds a step that needs no work of the server.
func (b *bridge) briefly(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, b.Timing.Stall, stallError{b})
}

type stallError struct{ b *bridge }

func (e stallError) Error() string {
	return fmt.Sprintf("%s gave no answer in %s\n%s", e.b.host(), e.b.Timing.Stall, advice(true))
}

// watch ends a call whose server has stalled. A long call is told from a stall by a ping.
func (b *bridge) watch(c *call) (stop func()) {
	start := time.Now()
	b.background.Add(1)
	timer := time.AfterFunc(b.Timing.Stall, func() {
		defer b.background.Done()
		if c.isQuery() {
			c.end(stallError{b})
		}
		for ok := c.life.Err() == nil; ok; ok = sleep(c.life, b.Timing.Stall) {
			switch {
			case c.Method != methodListen && time.Since(start) >= b.Timing.Longest:
				b.giveUp(c, remedy.With(fmt.Errorf("%s did not finish the request in %s", b.host(), b.Timing.Longest),
					"%s", checkEffect))
			case !c.heard.Swap(false) && !b.isAlive(c) && !c.heard.Load():
				b.giveUp(c, remedy.With(fmt.Errorf("%s has stalled: it answers neither the request nor a ping", b.host()),
					"%s", checkEffect))
			}
		}
	})
	return func() {
		if timer.Stop() {
			b.background.Done()
		}
	}
}

// giveUp ends a call and, in a session, asks the server to stop work on it.
func (b *bridge) giveUp(c *call, cause error) {
	c.end(cause)
	if s := c.session.Load(); s != nil && c.revision == "" && errors.Is(context.Cause(c.life), cause) {
		notice := frame.Request(nil, methodCancelled, fmt.Appendf(nil, `{"requestId":%s}`, c.ID))
		_ = b.tell(b.life, s, frame.Message{Raw: notice, Method: methodCancelled})
	}
}

// isAlive takes a refusal for a sign of life too, unless it comes from a gateway or says that the session is gone.
func (b *bridge) isAlive(c *call) bool {
	ctx, cancel := b.briefly(c.life)
	defer cancel()
	method := methodPing
	if c.revision != "" {
		method = methodDiscover
	}
	s := c.session.Load()
	if s == nil {
		return true // It waits for a session, and that wait has its own limit.
	}
	_, err := b.ask(ctx, s, method, metaOf(c))
	refused, ok := errors.AsType[*statusError](err)
	return err == nil || ok && refused.status < http.StatusInternalServerError
}
