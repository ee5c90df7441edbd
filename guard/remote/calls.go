package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"sync/atomic"

	"mcpm/guard/frame"
)

const (
	revisionKey     = "io.modelcontextprotocol/protocolVersion"
	capabilitiesKey = "io.modelcontextprotocol/clientCapabilities"
	clientInfoKey   = "io.modelcontextprotocol/clientInfo"
)

// call is a request that waits for its reply.
type call struct {
	frame.Message
	id frame.ID
	// revision is set if the request names its own, as all do from 2026-07-28 on. Such a request needs no session.
	revision string
	// session is the one that it was last sent in.
	session atomic.Pointer[session]
	// heard is set by any sign that the server is at work on it.
	heard atomic.Bool

	// life ends once the call is answered or given up.
	life    context.Context
	end     context.CancelCauseFunc
	deliver func(frame.Value)
}

var errFinished = errors.New("the request is over")

// finish is for whoever took the call from the table. Nil stands for no reply.
func (c *call) finish(reply frame.Value) {
	if reply != nil {
		c.deliver(reply)
	}
	c.end(errFinished)
}

// isQuery reports whether a request has no effect and an answer that needs no work.
func (c *call) isQuery() bool {
	switch c.Method {
	case methodInitialize, methodDiscover, methodPing, methodListTools, "prompts/list", "resources/list",
		"resources/templates/list":
		return true
	}
	return false
}

// calls is the table of waiting calls. Taking one out is what makes its reply the only one.
type calls struct {
	mu      sync.Mutex
	waiting map[frame.ID]*call
}

func (t *calls) add(ctx context.Context, request frame.Message, deliver func(frame.Value)) (*call, error) {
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
	if request.Method != methodInitialize {
		c.revision = request.Params.Get("_meta").Get(revisionKey).Text()
	}
	c.life, c.end = context.WithCancelCause(ctx)
	t.waiting[id] = c
	return c, nil
}

func (t *calls) take(id frame.ID) *call {
	t.mu.Lock()
	defer t.mu.Unlock()
	c := t.waiting[id]
	delete(t.waiting, id)
	return c
}

// drop takes out this very call: its id may have been used again.
func (t *calls) drop(c *call) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.waiting[c.id] != c {
		return false
	}
	delete(t.waiting, c.id)
	return true
}

// abandon ends calls without a reply.
func (t *calls) abandon(unwanted func(*call) bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for id, c := range t.waiting {
		if unwanted(c) {
			delete(t.waiting, id)
			c.finish(nil)
		}
	}
}

// giveUp ends all calls, each of which is then answered with the cause.
func (t *calls) giveUp(cause error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, c := range t.waiting {
		c.end(cause)
	}
}

// ask makes a request of the bridge's own, which the client never sees, and returns the reply.
func (b *bridge) ask(ctx context.Context, s *session, method string, params frame.Value) (frame.Message, error) {
	id := frame.Value(frame.AppendString(nil, "mcpm-"+rand.Text()))
	replies := make(chan frame.Value, 1)
	c, err := b.calls.add(ctx,
		frame.Message{Raw: frame.Request(id, method, params), ID: id, Method: method, Params: params},
		func(reply frame.Value) { replies <- reply })
	if err != nil {
		return frame.Message{}, err
	}
	defer c.end(errFinished)
	if err := b.exchange(c, s); b.calls.drop(c) {
		return frame.Message{}, err
	}
	return frame.ReadMessage(<-replies)
}

// metaOf is the parameters that a request of the bridge's own needs to pass for one of that client's.
func metaOf(c *call) frame.Value {
	if c.revision == "" {
		return frame.Value("{}")
	}
	params := []byte(`{"_meta":{`)
	for _, key := range []string{capabilitiesKey, clientInfoKey} {
		if value := c.Params.Get("_meta").Get(key); value != nil {
			params = append(append(append(frame.AppendString(params, key), ':'), value...), ',')
		}
	}
	return append(frame.AppendString(append(frame.AppendString(params, revisionKey), ':'), c.revision), "}}"...)
}
