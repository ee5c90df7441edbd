package remote

import (
	"bytes"
	"context"
	"fmt"
	"sync"

	"mcpm/guard/frame"
)

const (
	methodInitialize  = "initialize"
	methodInitialized = "notifications/initialized"
	methodCancelled   = "notifications/cancelled"
	methodDiscover    = "server/discover"
	methodListen      = "subscriptions/listen"
	methodListTools   = "tools/list"
	methodCallTool    = "tools/call"
	methodPing        = "ping"
)

func (b *bridge) fromClient(line []byte) {
	value, err := frame.Parse(line)
	switch {
	case err != nil:
		b.refuse(frame.Sketches(line), codeParse, err, b.write)
	case value.Kind() == frame.Array:
		b.forwardBatch(value)
	default:
		b.forward(value, &b.due, b.write)
	}
}

// forwardBatch sends the elements one by one, which every revision takes, and answers with one array.
func (b *bridge) forwardBatch(batch frame.Value) {
	var (
		elements sync.WaitGroup
		mu       sync.Mutex
		replies  [][]byte
	)
	for element := range batch.Elements() {
		b.forward(element, &elements, func(reply frame.Value) {
			mu.Lock()
			defer mu.Unlock()
			replies = append(replies, reply)
		})
	}
	b.due.Go(func() {
		elements.Wait()
		if len(replies) > 0 {
			b.write(fmt.Appendf(nil, "[%s]", bytes.Join(replies, []byte(","))))
		}
	})
}

// forward sends one message in a goroutine of the group. Requests run side by side, but none overtakes a handshake.
func (b *bridge) forward(value frame.Value, group *sync.WaitGroup, deliver func(frame.Value)) {
	message, err := frame.ReadMessage(value)
	if err != nil {
		b.refuse(frame.Sketches(value), codeInvalid, err, deliver)
		return
	}
	var send func()
	switch {
	case message.Method == "":
		b.answer(message, group)
		return
	case message.ID != nil:
		c, err := b.calls.add(b.life, message, deliver)
		if err != nil {
			deliver(frame.ErrorReply(message.ID, codeInvalid, "mcpm: "+err.Error()))
			return
		}
		b.modern.Store(&c.revision)
		send = func() { b.request(c) }
	case message.Method == methodCancelled:
		send = b.cancel(message)
	default:
		send = func() { b.notify(message) }
	}
	before, through := b.handshaken, make(chan struct{})
	if message.Method == methodInitialize || message.Method == methodInitialized {
		b.handshaken = through
	}
	group.Go(func() {
		defer close(through)
		<-before
		send()
	})
}

// refuse answers the requests in a line that cannot be sent.
func (b *bridge) refuse(sketches []frame.Sketch, code int, cause error, deliver func(frame.Value)) {
	b.logf("dropped a frame of the client's: %v", cause)
	for _, sketch := range sketches {
		if sketch.IsRequest {
			deliver(frame.ErrorReply(sketch.ID, code, "mcpm: cannot send the request: "+cause.Error()))
		}
	}
}

// cancel closes the request's stream at once, and returns what is left to do: in a session, the server must be told
// as well.
func (b *bridge) cancel(notice frame.Message) func() {
	id, _ := notice.Params.Get("requestId").ID()
	c := b.calls.take(id)
	if c == nil {
		return func() {}
	}
	c.finish(nil)
	return func() {
		if s := c.session.Load(); s != nil && (c.revision == "" || s.endpoint != nil) {
			b.tellOrLog(s, notice)
		}
	}
}

// answer sends the client's reply to the session that asked, and to no later one, where its id could mean something
// else. It does not wait for a handshake, since the server may be waiting for it.
func (b *bridge) answer(reply frame.Message, group *sync.WaitGroup) {
	id, _ := reply.ID.ID()
	if s := b.questions.take(id); s != nil && s.life.Err() == nil {
		group.Go(func() { b.tellOrLog(s, reply) })
	}
}

// decline answers in the place of a client that has gone, so that the server does not wait for it.
func (b *bridge) decline(q question) {
	b.background.Go(func() {
		_ = b.tell(b.life, q.session, frame.Message{Raw: frame.ErrorReply(q.id, codeFailed, "mcpm: the client has gone")})
	})
}

func (b *bridge) notify(notice frame.Message) {
	ctx, cancel := b.briefly(b.life)
	defer cancel()
	s, err := b.session(ctx)
	if err != nil {
		b.logf("a notification did not reach the server: %v", err)
		return
	}
	b.tellOrLog(s, notice)
	if notice.Method == methodInitialized {
		b.keepListening()
	}
}

func (b *bridge) tellOrLog(s *session, message frame.Message) {
	if err := b.tell(b.life, s, message); err != nil {
		b.logf("a message did not reach the server: %v", err)
	}
}

// tell sends a message that has no reply.
func (b *bridge) tell(ctx context.Context, s *session, message frame.Message) error {
	ctx, cancel := b.briefly(ctx)
	defer cancel()
	header := s.header()
	if revision := b.modern.Load(); revision != nil && *revision != "" && s.revision() == "" {
		header = modernHeader(*revision, message)
	}
	response, err := b.post(ctx, s, header, message, false)
	if err == nil {
		snippet(response)
	}
	return err
}
