package remote

import (
	"bytes"
	"fmt"

	"mcpm/guard/frame"
)

// receive takes a body or an event. It calls settling, which may be nil, just before it finishes a call.
func (b *bridge) receive(s *session, payload []byte, settling func(*call)) {
	payload = bytes.TrimPrefix(payload, []byte(byteOrderMark))
	if len(bytes.TrimSpace(payload)) == 0 {
		return
	}
	value, err := frame.Parse(payload)
	switch {
	case err != nil:
		b.unreadable(payload, err)
	case value.Kind() == frame.Array:
		for element := range value.Elements() {
			b.receiveOne(s, element, settling)
		}
	default:
		b.receiveOne(s, value, settling)
	}
}

func (b *bridge) receiveOne(s *session, value frame.Value, settling func(*call)) {
	message, err := frame.ReadMessage(value)
	id, hasID := message.ID.ID()
	switch {
	case err != nil:
		b.unreadable(value, err)
	case message.Method == "":
		// A reply that nobody waits for is late, repeated or forged.
		if c := b.calls.take(id); c != nil {
			if settling != nil {
				settling(c)
			}
			c.finish(b.learn(c, s, message))
		}
	case hasID && !b.questions.add(id, question{bytes.Clone(message.ID), s}):
		b.decline(question{message.ID, s})
	default:
		if message.Method == toolsChanged {
			b.tools.forget()
		}
		b.write(value)
	}
}

// learn takes from a reply what later requests need, before the client can send them.
func (b *bridge) learn(c *call, s *session, reply frame.Message) frame.Value {
	switch {
	case reply.Error != nil:
		b.tools.noteError(reply.Error)
	case c.Method == methodInitialize:
		s.greeting.Store(greetingOf(reply.Result))
	case c.Method == methodListTools && c.revision != "":
		return b.learnTools(reply)
	case c.Params != nil:
		b.settings.note(c.Message)
	}
	return reply.Raw
}

// unreadable drops a frame, and fails the calls that it seems to answer.
func (b *bridge) unreadable(payload []byte, cause error) {
	b.logf("dropped a frame from %s: %v", b.host(), cause)
	for _, sketch := range frame.Sketches(payload) {
		id, _ := sketch.ID.ID()
		if sketch.IsRequest {
			continue
		}
		if c := b.calls.take(id); c != nil {
			c.finish(frame.ErrorReply(c.ID, codeFailed,
				fmt.Sprintf("mcpm: cannot read the reply of %s: %v\nTell the server's owner", b.host(), cause)))
		}
	}
}
