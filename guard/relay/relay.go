// Package relay sits between an MCP client and a server, and forwards, byte for byte, the messages that the pins,
// tool filters and rules allow. It does not use an MCP SDK, because an SDK drops the fields that it does not know.
//
// For each direction, one goroutine reads a line, checks it while holding the session's mutex, and writes it, so a
// slow reader slows the writer down. Nothing waits for a peer while holding the mutex. The guard's own messages are
// queued, and a message that must wait for a list, the judge or the user is set aside with a function that resumes it.
package relay

import (
	"context"
	"io"
	"time"

	"mcpm/guard/relay/setup"
)

// These are the types that a caller of [Run] fills in.
//
//nolint:revive // Package setup describes them.
type (
	Server   = setup.Server
	Setup    = setup.Setup
	Prepared = setup.Prepared
	Config   = setup.Config
	Operator = setup.Operator
	Question = setup.Question
)

// timeouts says how long a session waits.
type timeouts struct {
	// listFetch limits fetching all pages of a list, and consent limits waiting for the user.
	listFetch, consent time.Duration
	// correction limits waiting for a valid reply after a malformed one.
	correction time.Duration
	// replies limits waiting for outstanding replies after the client disconnects.
	replies time.Duration
	// exit limits waiting for a server to exit after its input is closed.
	exit time.Duration
	// poll is how often to look for an apply, an idle server and a client that has gone.
	poll time.Duration
}

// Run relays between a server and the client on in and out until the client disconnects, and returns the status of the
// server's last exit. The server's stderr, and any output that is not a message, is redacted and written to log.
//
// The relay calls follow before each request and from time to time. follow returns nil unless an apply has changed
// the setup, and must be quick.
//
// A server that cannot be started is tried again at the next request. The session ends early if the server exits before
// the client has got any result, or if it cannot be started and in is a terminal. Only the second case returns an
// error. A read of in may still be blocked when Run returns.
func Run(
	ctx context.Context, setup Setup, follow func() *Setup, in io.Reader, out, log io.Writer,
) (status int, err error) {
	return newSession(setup, follow, timeouts{
		listFetch: 30 * time.Second, consent: 10 * time.Minute, correction: 3 * time.Second, replies: 5 * time.Second,
		// A sandbox sends its server SIGTERM three seconds after the input closes, so wait longer than that. When this
		// timeout expires, the relay cancels the server's context, which kills the sandbox.
		exit: 4 * time.Second, poll: time.Second,
	}).run(ctx, in, out, log)
}
