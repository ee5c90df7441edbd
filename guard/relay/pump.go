package relay

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"mcpm/guard/frame"
)

const maxBatch = 1024

var (
	// errReturn is for peers that, like Python, end a line there. No other line end that a peer may
	// know can stand outside a string, and a piece that starts inside one cannot spell a key.
	errReturn = errors.New("it has a carriage return inside")
	errBatch  = fmt.Errorf("it is a batch of more than %d messages", maxBatch)
)

// pump relays what a peer writes, to the end.
func (s *session) pump(from *peer, in io.Reader) {
	lines, stray := frame.NewReader(in), s.newLogWriter()
	for starting := from == s.server; ; {
		line, err := lines.Next()
		if tooLong, ok := errors.AsType[*frame.TooLongError](err); ok {
			s.locked(func() { s.refuseUnread(from, frameTooLarge, tooLong, tooLong.Sketches) })
		} else if err != nil {
			return
		}
		line = bytes.TrimPrefix(line, []byte("\uFEFF"))
		if starting {
			var banner []byte
			banner, line = frame.CutBanner(line)
			if banner != nil {
				s.relayLine(from, lines, banner, stray)
			}
			_, err := readLine(lines, line)
			starting = err != nil
		}
		if len(bytes.TrimSpace(line)) > 0 {
			s.relayLine(from, lines, line, stray)
		}
		if from.out.full() {
			from.out.write(nil)
		}
		if from.other.out.full() {
			from.other.out.write(nil)
		}
	}
}

func (s *session) relayLine(from *peer, lines *frame.Reader, line []byte, stray *logWriter) {
	if line[len(line)-1] != '\n' {
		line = append(bytes.Clone(line), '\n')
	}
	m, err := readLine(lines, line)
	var forward []byte
	switch {
	case from == s.server && (errors.Is(err, frame.ErrSyntax) || errors.Is(err, frame.ErrNotRPC)):
		sketches := frame.Sketches(line)
		s.locked(func() { s.noteStray(sketches) })
		stray.take(line)
	case err != nil:
		sketches := frame.Sketches(line)
		s.locked(func() { s.refuseUnread(from, frameAmbiguous, err, sketches) })
	case m.Raw.Kind() == frame.Array:
		s.locked(func() { forward = s.judgeBatch(from, line, m) })
	default:
		s.locked(func() {
			if judged := s.judge(from, m); same(judged, m.Raw) {
				forward = line
			} else if judged != nil {
				forward = frame.Splice(line, []frame.Edit{{Old: m.Raw, New: judged}})
			}
		})
	}
	if forward != nil {
		from.other.out.write(forward)
	}
}

// readLine returns a batch as a message that has only Raw and Index.
func readLine(lines *frame.Reader, line []byte) (frame.Message, error) {
	value, index, err := lines.Parse(line)
	switch {
	case err != nil:
		return frame.Message{}, err
	case bytes.IndexByte(value, '\r') >= 0:
		return frame.Message{}, errReturn
	case value.Kind() != frame.Array:
		return index.ReadMessage(value)
	}
	count, err := 0, frame.ErrNotRPC
	for element := range value.Elements() {
		count++
		if count > maxBatch {
			return frame.Message{}, errBatch
		}
		if element.Get("jsonrpc") != nil {
			err = nil
		}
	}
	return frame.Message{Raw: value, Index: index}, err
}

// judgeBatch judges each element alone. What the guard answers or sends on later goes in lines of its own.
func (s *session) judgeBatch(from *peer, line []byte, batch frame.Message) []byte {
	var replaced []frame.Edit
	kept := 0
	removed := batch.Raw.Without(func(_, element frame.Value) bool {
		m, err := batch.Index.ReadMessage(element)
		if err != nil {
			s.refuseUnread(from, frameAmbiguous, err, frame.Sketches(element))
			return true
		}
		judged := s.judge(from, m)
		if judged == nil {
			return true
		}
		kept++
		if !same(judged, element) {
			replaced = append(replaced, frame.Edit{Old: element, New: judged})
		}
		return false
	})
	if kept == 0 {
		return nil
	}
	return frame.Splice(line, append(removed, replaced...))
}

// same reports whether a is b itself, rather than a copy.
func same(a, b frame.Value) bool { return len(a) == len(b) && &a[0] == &b[0] }

// refuseUnread answers for a line that cannot be forwarded, as far as one can tell who waits for it.
func (s *session) refuseUnread(from *peer, rule rule, cause error, sketches []frame.Sketch) {
	found := s.finding(rule, cause.Error())
	s.record(subject{}, found, false)
	message := s.refusal("a message from the "+from.name, found)
	for _, sketch := range sketches {
		id, _ := sketch.ID.ID()
		if sketch.IsRequest {
			from.out.post(frame.ErrorReply(sketch.ID, codeInvalid, message))
		} else if ex := from.other.asked[id]; ex != nil && ex.inFlight() {
			s.fail(ex, codeRefused, message)
		}
	}
	if from == s.client && len(sketches) == 0 {
		code := codeInvalid
		if errors.Is(cause, frame.ErrSyntax) {
			code = codeSyntax
		}
		from.out.post(frame.ErrorReply(frame.Value("null"), code, message))
	}
}

func (s *session) noteStray(sketches []frame.Sketch) {
	if !s.strayed {
		s.strayed = true
		s.record(subject{}, s.finding(strayOutput, ""), false)
	}
	for _, sketch := range sketches {
		if id, _ := sketch.ID.ID(); !sketch.IsRequest {
			s.doubt(s.client.asked[id],
				s.finding(strayOutput, "its reply is not valid JSON-RPC, or shares a line with other output"))
		}
	}
}
