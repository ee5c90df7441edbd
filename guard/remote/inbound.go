package remote

import (
	"bytes"
	"fmt"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/spec/remedy"
)

// receive handles a response body or an event from the server. If beforeFinish is not nil, it is called just before
// a call is finished.
func (b *bridge) receive(s *session, payload []byte, beforeFinish func(*call)) {
	payload = bytes.TrimPrefix(payload, []byte(byteOrderMark))
	if len(bytes.TrimSpace(payload)) == 0 {
		return
	}
	value, err := frame.Parse(payload)
	switch {
	case err != nil:
		b.dropUnreadable(payload, err)
	case value.Kind() == frame.Array:
		for element := range value.Elements() {
			b.receiveOne(s, element, beforeFinish)
		}
	default:
		b.receiveOne(s, value, beforeFinish)
	}
}

// receiveOne delivers a reply to the call that waits for it, and passes a request or a notification on to the client.
func (b *bridge) receiveOne(s *session, value frame.Value, beforeFinish func(*call)) {
	message, err := frame.ReadMessage(value)
	id, hasID := message.ID.ID()
	switch {
	case err != nil:
		b.dropUnreadable(value, err)
	case message.Method == "":
		// A reply that matches no waiting call is late, duplicated or forged, and is dropped.
		if c := b.calls.take(id); c != nil {
			if beforeFinish != nil {
				beforeFinish(c)
			}
			c.finish(b.recordReply(c, s, message))
		}
	case hasID && !b.serverRequests.add(id, serverRequest{bytes.Clone(message.ID), s}):
		b.declineServerRequest(serverRequest{message.ID, s})
	default:
		if message.Method == mcp.ToolsChanged {
			b.tools.clear()
		}
		b.write(value)
	}
}

// recordReply saves the parts of a reply that later requests depend on, and returns the reply to deliver. It runs
// before the client sees the reply.
func (b *bridge) recordReply(c *call, s *session, reply frame.Message) frame.Value {
	switch {
	case reply.Error != nil:
		b.tools.clearIfStale(reply.Error)
	case c.Method == mcp.Initialize:
		s.initResult.Store(parseInitResult(reply.Result))
	case c.Method == mcp.ListTools && c.revision != "": // The request is stateless.
		return b.cacheTools(reply)
	case c.Params != nil:
		b.settings.record(c.Message)
	}
	return reply.Raw
}

// dropUnreadable logs a frame that cannot be parsed, and fails the calls that it appears to answer.
func (b *bridge) dropUnreadable(payload []byte, cause error) {
	b.logf("dropped a frame from %s: %v", b.host(), cause)
	for _, partial := range frame.PartialMessages(payload) {
		id, _ := partial.ID.ID()
		if partial.IsRequest {
			continue
		}
		if c := b.calls.take(id); c != nil {
			problem := fmt.Errorf("cannot read the reply of %s: %w", b.host(), cause)
			c.finish(b.errorReply(c, remedy.With(problem, "Tell the server's owner")))
		}
	}
}
