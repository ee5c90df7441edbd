package relay

import (
	"bytes"
	"errors"
	"io"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/guard/relay/findings"
	"mcpm/guard/relay/rule"
	"mcpm/guard/relay/serverlog"
	"mcpm/guard/relay/stdio"
)

// source is the output of one peer, which is the client or a run of the server.
type source struct {
	*peer
	// run is nil for the client.
	run   *serverRun
	lines *frame.Reader
	// stray receives the lines that are not messages. It is nil if the session has ended.
	stray *serverlog.Writer
}

// pump relays every line that a peer writes, until the peer's output ends. run is nil for the client.
func (s *session) pump(from *peer, in io.Reader, run *serverRun) {
	source := &source{peer: from, run: run, lines: frame.NewReader(in)}
	s.locked(func() { source.stray = s.newLogWriter() })
	lines := source.lines
	// Until its first reply, a server may print start-up text on the same line as a message.
	for starting := from == s.server; ; {
		line, err := lines.Next()
		if tooLong, ok := errors.AsType[*frame.TooLongError](err); ok {
			s.relay(source, func() []byte {
				s.refuseUnparsed(from, rule.FrameTooLarge, tooLong, tooLong.Messages)
				return nil
			})
		} else if err != nil {
			return
		}
		line = bytes.TrimPrefix(line, []byte("\uFEFF"))
		if starting {
			var banner []byte
			banner, line = frame.CutBanner(line)
			if banner != nil {
				s.relayLine(source, banner)
			}
			m, err := lines.ParseMessage(line)
			starting = err != nil || m.Method != ""
		}
		if len(bytes.TrimSpace(line)) > 0 {
			s.relayLine(source, line)
		}
	}
}

// relayLine checks and forwards one line. A server's line that is not a message goes to the log.
func (s *session) relayLine(from *source, line []byte) {
	if line[len(line)-1] != '\n' {
		line = append(bytes.Clone(line), '\n')
	}
	m, err := from.lines.ParseMessage(line)
	var partials []frame.PartialMessage
	if err != nil {
		partials = frame.PartialMessages(line)
	}
	isStray := from.peer == s.server && (errors.Is(err, frame.ErrSyntax) || errors.Is(err, frame.ErrNotRPC))
	s.relay(from, func() []byte {
		switch {
		// A running server without a guard is transparent: even malformed messages pass, in both directions.
		case err != nil && s.isTransparent() && (!isStray || isMeantAsMessage(line, m, err)):
			isStray = false
			s.closeAnswered(from.peer, partials)
			return line
		case isStray && s.Unguarded:
		case isStray:
			s.handleStrayOutput(partials)
		case err != nil:
			s.holdOrRefuse(from.peer, line, err)
		case m.Raw.Kind() == frame.Array:
			return s.checkBatch(from.peer, line, m)
		default:
			if checked := s.check(from.peer, m); sameSlice(checked, m.Raw) {
				return line
			} else if checked != nil {
				return frame.Splice(line, []frame.Edit{{Old: m.Raw, New: checked}})
			}
		}
		return nil
	})
	if isStray && from.stray != nil {
		from.stray.Add(line)
	}
}

// relay calls check while holding the mutex, and then forwards the line that it returns, if any.
func (s *session) relay(from *source, check func() []byte) {
	var forward []byte
	var sender, recipient *stdio.Outbox
	s.locked(func() {
		// A background process can write to the pipe of a run that has ended.
		if from.run == nil || from.run == s.current {
			forward, sender, recipient = check(), from.out, from.other.out
		}
	})
	if recipient == nil {
		return
	}
	// Wait for a full queue to be written, so that a peer that does not read cannot make it grow.
	if forward != nil || recipient.Full() {
		recipient.Send(forward)
	}
	if sender.Full() {
		sender.Send(nil)
	}
}

// checkBatch checks each element of a batch separately, and returns the line to forward. The guard's own replies, and
// elements that must wait, are later sent as separate lines.
func (s *session) checkBatch(from *peer, line []byte, batch frame.Message) []byte {
	var replaced []frame.Edit
	keptCount := 0
	removed := batch.Raw.Without(func(_, element frame.Value) bool {
		m, err := batch.Index.ReadMessage(element)
		if err != nil && s.isTransparent() {
			s.closeAnswered(from, frame.PartialMessages(element))
			keptCount++
			return false
		}
		if err != nil {
			s.holdOrRefuse(from, element, err)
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

// holdOrRefuse handles a malformed message that cannot be forwarded now.
func (s *session) holdOrRefuse(from *peer, line []byte, cause error) {
	if s.Unguarded && from == s.client {
		s.holdUnparsed(line, cause)
		return
	}
	s.refuseUnparsed(from, rule.FrameAmbiguous, cause, frame.PartialMessages(line))
}

// refuseUnparsed handles a line that cannot be forwarded. It sends an error to whoever appears to be waiting, going
// by the ids that can be recovered from the line.
func (s *session) refuseUnparsed(from *peer, broken rule.Rule, cause error, partials []frame.PartialMessage) {
	found := s.report.NewFinding(broken, cause.Error())
	s.report.Log(findings.Subject{}, found)
	text := s.report.RefusalText("a message from the "+from.name, found)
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

// handleStrayOutput logs, once in a session, that the server has printed something that is not a message. If the line
// looks like a reply, its request fails unless a valid reply follows.
func (s *session) handleStrayOutput(partials []frame.PartialMessage) {
	if !s.loggedStrayOutput {
		s.loggedStrayOutput = true
		s.report.Log(findings.Subject{}, s.report.NewFinding(rule.StrayOutput, ""))
	}
	for _, partial := range partials {
		if id, _ := partial.ID.ID(); !partial.IsRequest {
			s.failUnlessCorrected(s.client.requests[id],
				s.report.NewFinding(rule.StrayOutput, "its reply is not valid JSON-RPC, or shares a line with other output"))
		}
	}
}
