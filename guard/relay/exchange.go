package relay

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"

	"mcpm/guard/frame"
	"mcpm/guard/restore"
)

const (
	// The most requests that each side may have open.
	maxClientRequests = 16384
	maxServerRequests = 1024
	// maxName is the length of the longest method, tool or prompt name.
	maxName = 1024
)

// stage is how far a request has come.
type stage int

const (
	// unsent requests are being judged, or wait for a list or the user.
	unsent stage = iota
	sent
	// answered requests have a reply that is being judged, or waits for the user.
	answered
	// cancelled requests were sent; a late reply is still passed on.
	cancelled
	closed
)

// exchange is a request, from when it is read until its sender has an answer.
type exchange struct {
	subject
	from   *peer
	id     frame.Value
	key    frame.ID
	serial int
	stage  stage
	// stateless is set for a request of the revision without a handshake; elicits, if it declares form elicitation.
	stateless, elicits bool
	// consented identifies a call that the user has let through.
	consented string
	doubted   bool
	// refused says that the guard has kept back the request or its reply.
	refused bool
	// account is set for a call of a tool that the ledger has yet to get.
	account *account
	// restoring is what the redaction of its reply needs to know.
	restoring restore.Request
	// own takes the reply to a request of the guard's.
	own func(reply frame.Message)
	// withdraw takes back a question about it.
	withdraw func()
}

func (ex *exchange) inFlight() bool { return ex.stage == sent || ex.stage == cancelled }

// open enters a request in its sender's table, or says why it cannot.
func (s *session) open(from *peer, id frame.Value, method string) (*exchange, *finding) {
	key, _ := id.ID()
	if earlier := from.asked[key]; earlier != nil {
		if earlier.stage != cancelled {
			return nil, new(s.finding(requestIDReused, ""))
		}
		s.close(earlier, frame.Message{})
	}
	if len(from.asked) >= from.maxAsked {
		for _, ex := range from.asked {
			if ex.stage == cancelled {
				s.close(ex, frame.Message{})
			}
		}
		if len(from.asked) >= from.maxAsked {
			return nil, new(s.finding(requestOverflow, fmt.Sprintf("%d requests are unanswered", from.maxAsked)))
		}
	}
	return s.enter(from, bytes.Clone(id), key, method), nil
}

func (s *session) enter(from *peer, id frame.Value, key frame.ID, method string) *exchange {
	s.opened++
	ex := &exchange{subject: subject{method: method}, from: from, id: id, key: key, serial: s.opened}
	from.asked[key] = ex
	return ex
}

// request makes a request of the guard's own. The other peer never sees its id, and cannot guess it.
func (s *session) request(to *peer, method string, params frame.Value, own func(reply frame.Message)) *exchange {
	id := frame.Value(frame.AppendString(nil, ownPrefix+rand.Text()))
	key, _ := id.ID()
	ex := s.enter(to.other, id, key, method)
	ex.stage, ex.own = sent, own
	to.out.post(frame.Request(id, method, params))
	return ex
}

// close is where every exchange ends. The reply is what its sender is given, if anything.
func (s *session) close(ex *exchange, reply frame.Message) {
	ex.stage = closed
	if ex.from.asked[ex.key] == ex {
		delete(ex.from.asked, ex.key)
	}
	if ex.withdraw != nil {
		ex.withdraw()
	}
	if ex.from == s.client && ex.method == callTool {
		s.callEnded(ex, reply)
	}
}

// answer ends an exchange with a reply that is not on its way through the relay.
func (s *session) answer(ex *exchange, raw frame.Value) {
	reply, waits := reread(raw), ex.stage != cancelled && ex.stage != closed
	s.close(ex, reply)
	if waits && ex.own != nil {
		ex.own(reply)
	} else if waits {
		ex.from.out.post(raw)
	}
}

func (s *session) fail(ex *exchange, code int, message string) {
	ex.refused = code == codeRefused
	s.answer(ex, frame.ErrorReply(ex.id, code, message))
}

// doubt fails a request whose reply was botched, unless a proper one follows soon.
func (s *session) doubt(ex *exchange, found finding) {
	if ex == nil || ex.stage != sent || ex.doubted {
		return
	}
	ex.doubted = true
	s.after(s.patience.correction, func() {
		if ex.stage == sent {
			s.fail(ex, codeRefused, s.refusal("a reply from the "+ex.from.other.name, found))
		}
	})
}

// cancel notes that a peer no longer waits for a request.
func (s *session) cancel(from *peer, id frame.Value) {
	key, ok := id.ID()
	ex := from.asked[key]
	switch {
	case !ok || ex == nil || ex.own != nil:
	case ex.inFlight():
		ex.stage = cancelled
		s.settle(ex, frame.Message{})
	default:
		s.close(ex, frame.Message{})
	}
}

// depart fails all that waits for a peer.
func (s *session) depart(p *peer, why string) {
	p.gone = why
	open := slices.SortedFunc(maps.Values(p.other.asked), func(a, b *exchange) int {
		return cmp.Compare(a.serial, b.serial)
	})
	// The guard's own come last, or the calls that wait for a list would be told that it is missing, and not why.
	for _, own := range [...]bool{false, true} {
		for _, ex := range open {
			if ex.stage != closed && (ex.own != nil) == own {
				s.fail(ex, codeInternal, why)
			}
		}
	}
}

// reread reads a message that the guard has built or edited.
func reread(raw []byte) frame.Message {
	m, _ := frame.ReadMessage(raw)
	return m
}
