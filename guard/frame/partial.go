package frame

import (
	"bytes"
	"slices"
)

// maxPartialMessages limits how many messages are recovered from one batch.
const maxPartialMessages = 1024

// PartialMessage holds the id and the kind of a message that cannot be parsed. That is enough to tell who is
// waiting for a reply, but not to forward the message.
type PartialMessage struct {
	ID        Value
	IsRequest bool
}

// PartialMessages finds the requests and replies in a line that need not be valid JSON.
func PartialMessages(line []byte) []PartialMessage {
	var s partialScanner
	s.read(line)
	return s.finish()
}

// partialScanner tracks quotes and brackets in input that arrives in pieces. It keeps only the start of each
// top-level member.
type partialScanner struct {
	found []PartialMessage

	depth             int
	inString, escaped bool
	// member is the start of the current member's text.
	member []byte

	// ids holds the message's id, or the first and the last if the key is repeated.
	ids []Value
	// isRequest is true if the current message has a method, and isReply if it has a result or an error.
	isRequest, isReply bool
}

// read consumes the next piece of the input.
func (s *partialScanner) read(piece []byte) {
	for _, c := range piece {
		switch {
		case s.depth == 0:
			if c == '{' {
				s.depth = 1
			}
			continue
		case s.inString:
			s.inString, s.escaped = s.escaped || c != '"', !s.escaped && c == '\\'
		case c == '"':
			s.inString = true
		case c == '{' || c == '[':
			s.depth++
		case c == '}' || c == ']':
			s.depth--
			if s.depth == 0 {
				s.endMessage()
				continue
			}
		case c == ',' && s.depth == 1:
			s.endMember()
			continue
		}
		if len(s.member) < 2*maxID {
			s.member = append(s.member, c)
		}
	}
}

// endMember notes what the top-level member that has just ended says about the message's id and kind.
func (s *partialScanner) endMember() {
	key, valueText, _ := bytes.Cut(s.member, []byte(":"))
	s.member = s.member[:0]
	switch string(bytes.ToLower(bytes.TrimSpace(key))) {
	case `"method"`:
		s.isRequest = true
	case `"result"`, `"error"`:
		s.isReply = true
	case `"id"`:
		value, _ := Parse(valueText)
		if _, ok := value.ID(); ok {
			s.ids = append(s.ids[:min(len(s.ids), 1)], bytes.Clone(value))
		}
	}
}

func (s *partialScanner) endMessage() {
	s.endMember()
	for _, id := range slices.CompactFunc(s.ids, slices.Equal) {
		if (s.isRequest || s.isReply) && len(s.found) < maxPartialMessages {
			s.found = append(s.found, PartialMessage{ID: id, IsRequest: !s.isReply})
		}
	}
	s.ids, s.isRequest, s.isReply = nil, false, false
}

func (s *partialScanner) finish() []PartialMessage {
	s.endMessage()
	return s.found
}
