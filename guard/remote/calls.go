package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"sync/atomic"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
)

// call is a request that is waiting for its reply.
type call struct {
	frame.Message
	id frame.ID
	// revision is set if the request names its protocol revision, as all stateless requests do. Such a request needs
	// no session.
	revision string
	// session is the session that the request was last sent in.
	session atomic.Pointer[session]
	// progressed is set whenever bytes of the response arrive.
	progressed atomic.Bool

	// ctx is cancelled once the call is answered or abandoned.
	ctx context.Context
	end context.CancelCauseFunc
	// deliver passes the reply to whoever made the request.
	deliver func(frame.Value)
}

var errFinished = errors.New("the request has finished")

// finish delivers the reply, unless it is nil, and ends the call. Only the goroutine that removed the call from the
// table may call it.
func (c *call) finish(reply frame.Value) {
	if reply != nil {
		c.deliver(reply)
	}
	c.end(errFinished)
}

// isQuickAndHarmless reports whether the request has no side effects and should be answered quickly.
func (c *call) isQuickAndHarmless() bool {
	switch c.Method {
	case mcp.Initialize, mcp.Discover, mcp.Ping, mcp.ListTools, mcp.ListPrompts, mcp.ListResources,
		mcp.ListResourceTemplates:
		return true
	}
	return false
}

// callTable holds the calls that are waiting. A call is removed before it is answered, which guarantees that it
// gets only one reply.
type callTable struct {
	mu      sync.Mutex
	waiting map[frame.ID]*call
}

// add registers a request as waiting, and returns its call. deliver will receive the reply.
func (t *callTable) add(ctx context.Context, request frame.Message, deliver func(frame.Value)) (*call, error) {
	id, _ := request.ID.ID()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.waiting[id] != nil {
		return nil, errors.New("another request with this id is still waiting")
	}
	if t.waiting == nil {
		t.waiting = map[frame.ID]*call{}
	}
	c := &call{Message: request, id: id, deliver: deliver}
	if request.Method != mcp.Initialize {
		c.revision = request.Params.Get("_meta").Get(mcp.MetaRevision).Text()
	}
	c.ctx, c.end = context.WithCancelCause(ctx)
	t.waiting[id] = c
	return c, nil
}

// take removes and returns the call with the given id, or returns nil.
func (t *callTable) take(id frame.ID) *call {
	t.mu.Lock()
	defer t.mu.Unlock()
	c := t.waiting[id]
	delete(t.waiting, id)
	return c
}

// remove removes the call, and reports whether it was still in the table. A newer call with the same id is left alone.
func (t *callTable) remove(c *call) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.waiting[c.id] != c {
		return false
	}
	delete(t.waiting, c.id)
	return true
}

// abandon ends the calls that shouldAbandon selects, without a reply.
func (t *callTable) abandon(shouldAbandon func(*call) bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for id, c := range t.waiting {
		if shouldAbandon(c) {
			delete(t.waiting, id)
			c.finish(nil)
		}
	}
}

// failAll cancels every call. Each call is then answered with an error that gives the cause.
func (t *callTable) failAll(cause error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, c := range t.waiting {
		c.end(cause)
	}
}

// sendOwnRequest sends a request from the bridge itself and returns the reply. The client sees neither.
func (b *bridge) sendOwnRequest(
	ctx context.Context, s *session, method string, params frame.Value,
) (frame.Message, error) {
	id := frame.NewString("mcpm-" + rand.Text())
	replies := make(chan frame.Value, 1)
	c, err := b.calls.add(ctx,
		frame.Message{Raw: frame.Request(id, method, params), ID: id, Method: method, Params: params},
		func(reply frame.Value) { replies <- reply })
	if err != nil {
		return frame.Message{}, err
	}
	defer c.end(errFinished)
	// A call that is still in the table after the exchange has got no reply.
	if err := b.exchange(c, s); b.calls.remove(c) {
		return frame.Message{}, err
	}
	return frame.ReadMessage(<-replies)
}

// ownParams returns the parameters for a request from the bridge itself, with the same protocol _meta as the call.
func ownParams(c *call) frame.Value {
	if c.revision == "" {
		return frame.Value("{}")
	}
	params := []byte(`{"_meta":{`)
	for _, key := range []string{mcp.MetaCapabilities, mcp.MetaClientInfo} {
		if value := c.Params.Get("_meta").Get(key); value != nil {
			params = append(append(append(frame.AppendString(params, key), ':'), value...), ',')
		}
	}
	return append(frame.AppendString(append(frame.AppendString(params, mcp.MetaRevision), ':'), c.revision), "}}"...)
}
