package relay

import (
	"bytes"
	"errors"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/guard/relay/rule"
)

// For a server without a guard, the relay checks nothing. It only tracks the requests, so that the supervisor knows
// when the server may be stopped and which requests a crash has lost. It also forwards the malformed messages that it
// cannot track, because some clients and servers accept them.

// passUnguarded forwards a request or a notification.
func (s *session) passUnguarded(msg *message) frame.Value {
	switch msg.Method {
	case mcp.Cancelled:
		s.cancel(msg.from, msg.Params.Get("requestId"))
	case mcp.Initialize:
		// An apply may add a guard later in the session.
		s.clientCanElicit = canElicitForms(msg.Params.Get("capabilities"))
	}
	return s.pass(msg)
}

// isTransparent reports whether even malformed lines are forwarded. They are if there is no guard, and the server is
// running to receive them.
func (s *session) isTransparent() bool { return s.Unguarded && s.supervisor.IsRunning() }

// holdUnparsed keeps a client's malformed line, which was read with an error, until the server is ready for it.
func (s *session) holdUnparsed(line []byte, cause error) {
	line = bytes.Clone(bytes.TrimSuffix(line, []byte("\n")))
	partials, release := frame.PartialMessages(line), s.reserve(len(line))
	if release == nil {
		s.refuseUnparsed(s.client, rule.RequestOverflow, cause, partials)
		return
	}
	s.supervisor.Wait(func(failure string) {
		release()
		switch {
		case failure != "":
			for _, partial := range partials {
				if partial.IsRequest {
					s.client.out.Queue(frame.ErrorReply(partial.ID, mcp.CodeInternalError, failure))
				}
			}
		case s.isTransparent():
			s.server.out.Queue(line)
		default:
			s.holdOrRefuse(s.client, line, cause)
		}
	})
}

// isMeantAsMessage reports whether a server's malformed line is meant for the client and not for the log. m and err are
// the results of parsing it.
func isMeantAsMessage(line []byte, m frame.Message, err error) bool {
	if errors.Is(err, frame.ErrSyntax) {
		return bytes.HasPrefix(line, []byte(`{"`)) && bytes.Contains(line, []byte(`"jsonrpc"`))
	}
	return !errors.Is(err, frame.ErrNotRPC) || m.ID != nil && (m.Result != nil || m.Error != nil)
}

// closeAnswered closes the open requests that a malformed line appears to answer.
func (s *session) closeAnswered(from *peer, partials []frame.PartialMessage) {
	for _, partial := range partials {
		id, _ := partial.ID.ID()
		retypedID, _ := id.OtherType() // Some servers answer the id 1 as "1".
		for _, key := range [...]frame.ID{id, retypedID} {
			ex := from.other.requests[key]
			if !partial.IsRequest && ex != nil && ex.inFlight() && ex.onReply == nil {
				if from == s.server && s.OnReply != nil {
					const succeeded = true
					s.OnReply(succeeded)
				}
				s.closeExchange(ex, frame.Message{})
				break
			}
		}
	}
}
