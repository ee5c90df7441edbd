package remote

import (
	"bytes"
	"context"
	"fmt"
	"sync"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
)

// fromClient forwards one line from the client, which may be a batch.
func (b *bridge) fromClient(line []byte) {
	value, err := frame.Parse(line)
	switch {
	case err != nil:
		b.refuseUnreadable(frame.PartialMessages(line), mcp.CodeParseError, err, b.write)
	case value.Kind() == frame.Array:
		b.forwardBatch(value)
	default:
		b.forward(value, &b.foreground, b.write)
	}
}

// forwardBatch sends a batch's elements separately, which works in every revision, and replies with one array.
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
	b.foreground.Go(func() {
		elements.Wait()
		if len(replies) > 0 {
			b.write(fmt.Appendf(nil, "[%s]", bytes.Join(replies, []byte(","))))
		}
	})
}

// forward sends one message from a new goroutine in group. Requests run concurrently, but each waits for any earlier
// handshake message. deliver receives the reply for the client, if the message gets one.
func (b *bridge) forward(value frame.Value, group *sync.WaitGroup, deliver func(frame.Value)) {
	message, err := frame.ReadMessage(value)
	if err != nil {
		b.refuseUnreadable(frame.PartialMessages(value), mcp.CodeInvalidRequest, err, deliver)
		return
	}
	var send func()
	switch {
	case message.Method == "":
		b.forwardReply(message, group)
		return
	case message.ID != nil:
		c, err := b.calls.add(b.ctx, message, deliver)
		if err != nil {
			deliver(frame.ErrorReply(message.ID, mcp.CodeInvalidRequest, "mcpm: "+err.Error()))
			return
		}
		b.lastRevision.Store(&c.revision)
		send = func() { b.request(c) }
	case message.Method == mcp.Cancelled:
		send = b.cancel(message)
	default:
		send = func() { b.notify(message) }
	}
	earlierHandshake, sent := b.handshakeDone, make(chan struct{})
	if message.Method == mcp.Initialize || message.Method == mcp.Initialized {
		b.handshakeDone = sent
	}
	group.Go(func() {
		defer close(sent)
		<-earlierHandshake
		send()
	})
}

// refuseUnreadable sends an error for each request in a line that cannot be forwarded.
func (b *bridge) refuseUnreadable(partials []frame.PartialMessage, code int, cause error, deliver func(frame.Value)) {
	b.logf("dropped a frame from the client: %v", cause)
	for _, partial := range partials {
		if partial.IsRequest {
			deliver(frame.ErrorReply(partial.ID, code, "mcpm: cannot send the request: "+cause.Error()))
		}
	}
}

// cancel ends the cancelled call at once, which closes its stream. It returns a function that forwards the
// cancellation, because a server with sessions does not treat a closed stream as a cancellation.
func (b *bridge) cancel(notification frame.Message) func() {
	id, _ := notification.Params.Get("requestId").ID()
	c := b.calls.take(id)
	if c == nil {
		return func() {}
	}
	c.finish(nil)
	return func() {
		if s := c.session.Load(); s != nil && (c.revision == "" || s.endpoint != nil) {
			b.sendOrLog(s, notification)
		}
	}
}

// forwardReply sends the client's reply to the session that made the request. If that session has ended, the reply is
// dropped, because its id could mean something else in a new session. The reply does not wait for a handshake, since
// the server may need it to finish the handshake.
func (b *bridge) forwardReply(reply frame.Message, group *sync.WaitGroup) {
	id, _ := reply.ID.ID()
	if s := b.serverRequests.take(id); s != nil && s.ctx.Err() == nil {
		group.Go(func() { b.sendOrLog(s, reply) })
	}
}

// declineServerRequest answers a server's request with an error after the client has gone, so that the server does not
// wait.
func (b *bridge) declineServerRequest(request serverRequest) {
	b.background.Go(func() {
		_ = b.sendOneWay(b.ctx, request.session, frame.Message{
			Raw: frame.ErrorReply(request.id, mcp.CodeServerError, "mcpm: the client has gone"),
		})
	})
}

// notify sends a client's notification in the current session. The one that ends the handshake also opens the listening
// stream.
func (b *bridge) notify(notification frame.Message) {
	ctx, cancel := b.withStallTimeout(b.ctx)
	defer cancel()
	s, err := b.session(ctx)
	if err != nil {
		b.logf("a notification did not reach the server: %v", err)
		return
	}
	b.sendOrLog(s, notification)
	if notification.Method == mcp.Initialized {
		b.startListening()
	}
}

func (b *bridge) sendOrLog(s *session, message frame.Message) {
	if err := b.sendOneWay(b.ctx, s, message); err != nil {
		b.logf("a message did not reach the server: %v", err)
	}
}

// sendOneWay sends a notification or a reply, neither of which gets an answer.
func (b *bridge) sendOneWay(ctx context.Context, s *session, message frame.Message) error {
	ctx, cancel := b.withStallTimeout(ctx)
	defer cancel()
	header := s.header()
	if revision := b.lastRevision.Load(); revision != nil && *revision != "" && s.revision() == "" {
		header = statelessHeader(*revision, message)
	}
	const repeatable = false
	response, err := b.post(ctx, s, header, message, repeatable)
	if err == nil {
		readAndClose(response)
	}
	return err
}
