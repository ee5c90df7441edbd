package frame

import (
	"bytes"
	"slices"
)

// maxSketches bounds what is kept of a batch.
const maxSketches = 1024

// Sketch is a guess at a message that cannot be read: enough to tell who waits, never enough to forward it.
type Sketch struct {
	ID        Value
	IsRequest bool
}

// Sketches finds the requests and replies in a line that need not be valid JSON.
func Sketches(line []byte) []Sketch {
	var s sketcher
	s.read(line)
	return s.finish()
}

// sketcher follows quotes and brackets, in pieces, and keeps only the start of each outermost member.
type sketcher struct {
	found []Sketch

	depth             int
	inString, escaped bool
	member            []byte

	// ids are the first and the last, if the key is there twice.
	ids                []Value
	isRequest, isReply bool
}

func (s *sketcher) read(piece []byte) {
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

func (s *sketcher) endMember() {
	key, rest, _ := bytes.Cut(s.member, []byte(":"))
	s.member = s.member[:0]
	switch string(bytes.ToLower(bytes.TrimSpace(key))) {
	case `"method"`:
		s.isRequest = true
	case `"result"`, `"error"`:
		s.isReply = true
	case `"id"`:
		value, _ := Parse(rest)
		if _, ok := value.ID(); ok {
			s.ids = append(s.ids[:min(len(s.ids), 1)], bytes.Clone(value))
		}
	}
}

func (s *sketcher) endMessage() {
	s.endMember()
	for _, id := range slices.CompactFunc(s.ids, slices.Equal) {
		if (s.isRequest || s.isReply) && len(s.found) < maxSketches {
			s.found = append(s.found, Sketch{ID: id, IsRequest: !s.isReply})
		}
	}
	s.ids, s.isRequest, s.isReply = nil, false, false
}

func (s *sketcher) finish() []Sketch {
	s.endMessage()
	return s.found
}
