package relay

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/guard/relay/serverlog"
)

// maxBatch limits the number of messages in a JSON-RPC batch.
const maxBatch = 1024

var (
	// errCarriageReturn refuses a message that some peers, such as Python programs, would split into two lines. Other
	// line separators, such as U+2028, are harmless: they can occur only inside a JSON string, and a piece that starts
	// inside a string cannot form a message.
	errCarriageReturn = errors.New("it has a carriage return inside")
	errBatchTooLong   = fmt.Errorf("it is a batch of more than %d messages", maxBatch)
)

// pump relays every line that a peer writes, until the peer's output ends.
func (s *session) pump(from *peer, in io.Reader) {
	lines, stray := frame.NewReader(in), s.newLogWriter()
	for starting := from == s.server; ; {
		line, err := lines.Next()
		if tooLong, ok := errors.AsType[*frame.TooLongError](err); ok {
			s.locked(func() { s.refuseUnparsed(from, frameTooLarge, tooLong, tooLong.Messages) })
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
			_, err := parseLine(lines, line)
			starting = err != nil
		}
		if len(bytes.TrimSpace(line)) > 0 {
			s.relayLine(from, lines, line, stray)
		}
		// Wait for a full queue to be written, so that a peer that does not read cannot make it grow.
		if from.out.Full() {
			from.out.Send(nil)
		}
		if from.other.out.Full() {
			from.other.out.Send(nil)
		}
	}
}

// relayLine checks and forwards one line. A server's line that is not a message goes to stray, which is the log.
func (s *session) relayLine(from *peer, lines *frame.Reader, line []byte, stray *serverlog.Writer) {
	if line[len(line)-1] != '\n' {
		line = append(bytes.Clone(line), '\n')
	}
	m, err := parseLine(lines, line)
	var forward []byte
	switch {
	case from == s.server && (errors.Is(err, frame.ErrSyntax) || errors.Is(err, frame.ErrNotRPC)):
		partials := frame.PartialMessages(line)
		s.locked(func() { s.handleStrayOutput(partials) })
		stray.Add(line)
	case err != nil:
		partials := frame.PartialMessages(line)
		s.locked(func() { s.refuseUnparsed(from, frameAmbiguous, err, partials) })
	case m.Raw.Kind() == frame.Array:
		s.locked(func() { forward = s.checkBatch(from, line, m) })
	default:
		s.locked(func() {
			if checked := s.check(from, m); sameSlice(checked, m.Raw) {
				forward = line
			} else if checked != nil {
				forward = frame.Splice(line, []frame.Edit{{Old: m.Raw, New: checked}})
			}
		})
	}
	if forward != nil {
		from.other.out.Send(forward)
	}
}

// parseLine parses a message or a batch. A batch is returned as a Message with only Raw and Index set.
func parseLine(lines *frame.Reader, line []byte) (frame.Message, error) {
	value, index, err := lines.Parse(line)
	switch {
	case err != nil:
		return frame.Message{}, err
	case bytes.IndexByte(value, '\r') >= 0:
		return frame.Message{}, errCarriageReturn
	case value.Kind() != frame.Array:
		return index.ReadMessage(value)
	}
	count, err := 0, frame.ErrNotRPC
	for element := range value.Elements() {
		count++
		if count > maxBatch {
			return frame.Message{}, errBatchTooLong
		}
		if element.Get("jsonrpc") != nil {
			err = nil
		}
	}
	return frame.Message{Raw: value, Index: index}, err
}

// checkBatch checks each element of a batch separately, and returns the line to forward. The guard's own replies, and
// elements that must wait, are later sent as separate lines.
func (s *session) checkBatch(from *peer, line []byte, batch frame.Message) []byte {
	var replaced []frame.Edit
	keptCount := 0
	removed := batch.Raw.Without(func(_, element frame.Value) bool {
		m, err := batch.Index.ReadMessage(element)
		if err != nil {
			s.refuseUnparsed(from, frameAmbiguous, err, frame.PartialMessages(element))
			return true
		}
		checked := s.check(from, m)
		if checked == nil {
			return true
		}
		keptCount++
		if !sameSlice(checked, element) {
			replaced = append(replaced, frame.Edit{Old: element, New: checked})
		}
		return false
	})
	if keptCount == 0 {
		return nil
	}
	return frame.Splice(line, append(removed, replaced...))
}

// sameSlice reports whether a and b are the same bytes in memory, not merely equal.
func sameSlice(a, b frame.Value) bool { return len(a) == len(b) && &a[0] == &b[0] }

// refuseUnparsed handles a line that cannot be forwarded. It sends an error to whoever appears to be waiting, going
// by the ids that can be recovered from the line.
func (s *session) refuseUnparsed(from *peer, rule rule, cause error, partials []frame.PartialMessage) {
	found := s.finding(rule, cause.Error())
	s.logEvent(subject{}, found, false)
	text := s.refusalText("a message from the "+from.name, found)
	for _, partial := range partials {
		id, _ := partial.ID.ID()
		if partial.IsRequest {
			from.out.Queue(frame.ErrorReply(partial.ID, mcp.CodeInvalidRequest, text))
		} else if ex := from.other.requests[id]; ex != nil && ex.inFlight() {
			s.fail(ex, codeRefused, text)
		}
	}
	if from == s.client && len(partials) == 0 {
		code := mcp.CodeInvalidRequest
		if errors.Is(cause, frame.ErrSyntax) {
			code = mcp.CodeParseError
		}
		from.out.Queue(frame.ErrorReply(frame.Value("null"), code, text))
	}
}

func (s *session) handleStrayOutput(partials []frame.PartialMessage) {
	if !s.loggedStrayOutput {
		s.loggedStrayOutput = true
		s.logEvent(subject{}, s.finding(strayOutput, ""), false)
	}
	for _, partial := range partials {
		if id, _ := partial.ID.ID(); !partial.IsRequest {
			s.failUnlessCorrected(s.client.requests[id],
				s.finding(strayOutput, "its reply is not valid JSON-RPC, or shares a line with other output"))
		}
	}
}
