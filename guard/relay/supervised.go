package relay

import (
	"reflect"
	"time"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
)

// releaseDelay is how long a session without a server must be quiet before it returns its unused memory to the system.
// It may wait for hours, and allocates too little in that time for a garbage collection to run.
const releaseDelay = 200 * time.Millisecond

// supervised implements [supervisor.Session].
type supervised struct{ *session }

func (s supervised) StartServer(delay time.Duration) {
	s.current = &serverRun{
		prepare: s.setup.Prepare, delay: delay,
		launched: make(chan struct{}), stop: make(chan struct{}), endInput: make(chan struct{}),
	}
	s.releaseMemory.Stop()
	s.starts <- s.current
}

func (s supervised) StopServer()                      { close(s.current.stop) }
func (s supervised) ClientIsWaiting() bool            { return s.client.isWaiting() }
func (s supervised) ServerIsWaiting() bool            { return s.server.isWaiting() }
func (s supervised) SendToServer(message frame.Value) { s.server.out.Queue(message) }
func (s supervised) SendToClient(message frame.Value) { s.client.out.Queue(message) }

func (s supervised) After(delay time.Duration, f func()) { s.after(delay, f) }

func (s supervised) Ask(method string, params frame.Value, onReply func(frame.Message)) {
	s.sendOwnRequest(s.server, method, params, onReply)
}

func (s supervised) ForgetLists() {
	clear(s.tools.Entries)
	clear(s.prompts.Entries)
}

// followRecord adopts what an apply has changed. The guard's settings take effect at once. The pins belong to the
// running server, so they change only when it restarts.
func (s *session) followRecord() {
	if setup := s.follow(); setup != nil {
		settingsChanged := setup.Config.Unguarded != s.Unguarded || !reflect.DeepEqual(setup.Config.Settings, s.Settings)
		s.setup = *setup
		if s.current == nil {
			s.configure(setup.Config)
		} else {
			s.configure(s.Config) // This keeps the pins, and takes the new settings from s.setup.
		}
		s.supervisor.Follow(setup.Plan, settingsChanged)
	}
	s.supervisor.Tick()
}

// awaitServer sets a client's message aside, and continues with next when the server is ready.
func (s *session) awaitServer(msg *message, next func(*message) frame.Value) frame.Value {
	release := s.setAside(msg)
	if release == nil {
		return s.refuseOverflow(msg)
	}
	if msg.ex != nil {
		msg.ex.awaitsServer = true
	}
	s.supervisor.Wait(func(failure string) {
		release()
		if msg.ex != nil {
			msg.ex.awaitsServer = false
		}
		switch {
		case msg.ex != nil && msg.ex.stage == closed:
		case failure == "", s.needsNoServer(msg):
			s.server.out.Queue(next(msg))
		case msg.ex != nil:
			s.fail(msg.ex, mcp.CodeInternalError, failure)
		}
	})
	return nil
}

// needsNoServer reports whether a message can be handled without the server. Such a message waited only to keep its
// place behind another.
func (s *session) needsNoServer(msg *message) bool {
	_, handled := s.supervisor.Answer(msg.Message)
	return handled
}

// passWithoutServer handles a checked message from the client while the server is not running. A saved answer goes
// through the same checks as one from the server.
func (s *session) passWithoutServer(msg *message) frame.Value {
	reply, handled := s.supervisor.Answer(msg.Message)
	if !handled {
		return s.awaitServer(msg, s.pass)
	}
	s.markSent(msg)
	s.releaseMemory.Reset(releaseDelay)
	if reply != nil {
		s.client.out.Queue(s.check(s.server, reparse(reply)))
	}
	return nil
}

// markSent records that a client's message is on its way to the server.
func (s *session) markSent(msg *message) {
	request := s.supervisor.Sent(msg.Message, msg.ex.isOpen)
	if msg.ex != nil {
		msg.ex.stage, msg.ex.sentAt, msg.ex.supervised = sent, time.Now(), request
	}
}
