// Package relay stands between an MCP client and a server, and lets through
// what the pins, the filters and the rules allow, byte for byte.
//
// One goroutine a direction reads a line, judges it under the session's lock, and
// writes it, so that a slow reader slows the writer. Nothing waits for a peer under that
// lock: what the guard says itself is posted to an outbox, and a message that must wait
// for a list, the judge or the user is set aside with a function that takes it up again.
package relay

import (
	"context"
	"io"
	"os"
	"time"

	"mcpm/guard/behaviour/judge"
	"mcpm/guard/behaviour/ledger"
	"mcpm/guard/events"
	"mcpm/guard/pins"
	"mcpm/spec/guarding"
)

// Server runs a server until it or ctx ends. It fails only if the server could
// not be started. The relay owns the files, and closes them.
type Server func(ctx context.Context, stdin, stdout, stderr *os.File) (status int, err error)

// Config is how one server is guarded. Pins, Operator, Record and Account are called by one goroutine at a time.
type Config struct {
	Name     string
	Settings guarding.Settings
	// Secrets are the values that the server was given.
	Secrets  []string
	Pins     Pins
	Operator Operator
	// Record is given events that lack only their Stack.
	Record func(events.Event)
	// Account, if set, is given a row for each call of a tool, with a source of its own that lacks Origin, Stack and
	// Session. It must not wait.
	Account func(ledger.Row)
	// Asked, if set, is called for each request of the client's that is sent on to the server or finds it gone, and
	// Answered for each reply that the server itself gives; ok says that it is a result. Both are called by one
	// goroutine at a time, and must not wait.
	Asked    func()
	Answered func(ok bool)
	// Place is where the server takes the paths in a call to start.
	Place ledger.Place
	// BudgetDir is shared with the other relays of this server. Only a daily limit needs it.
	BudgetDir string
	// Judge is nil if there is none.
	Judge *judge.Program
	// SeparateProcess says that the server is another process, so that the relay may block in reads of it.
	// Such a read holds a processor for milliseconds, which a server in this process would feel.
	SeparateProcess bool

	// unwatched leaves out the gate, the loops, the budget and the ledger. It is the baseline of their benchmark.
	unwatched bool
}

// Pins knows which definitions have been accepted.
type Pins interface {
	// Judge compares the tools or prompts of one page, or the one JSON string of the
	// instructions, with their pins; more says that the list has further pages. It is not
	// given what the filters hide, and must not keep the bytes.
	Judge(kind pins.Kind, definitions [][]byte, more bool) []pins.Standing
	// Expects is false while nothing of the kind has been pinned or seen: a call then needs no listing first.
	Expects(kind pins.Kind) bool
	// Revision changes when the user has accepted something. It is asked only where something is held.
	Revision() int
	// Remedy is a sentence on how to see and accept a change.
	Remedy() string
}

// Operator is the user at a terminal. It is asked only when the guard is about to act.
type Operator interface {
	Paused() bool
	// Approved is true once if the user has approved exactly this. Otherwise the question is now pending under the code.
	Approved(q Question) (ok bool, code string)
}

// Question is a message that needs the user's consent.
type Question struct {
	// Digest covers the rules, the method, and the parameters or the result in a canonical form, without _meta.
	Digest string
	Rules  []string
	// Summary is one bounded, printable and redacted line.
	Summary string
}

// patience is how long a session waits for things.
type patience struct {
	// listing is for all the pages of a list, and consent for the user.
	listing, consent time.Duration
	// correction is for a proper reply, after one that was nearly a reply.
	correction time.Duration
	// replies is for those in flight when the client hangs up.
	replies time.Duration
	// exit is for a server whose input is closed.
	exit time.Duration
}

// Run starts a server and relays between it and the client at in and out, until the server has
// ended. It returns the server's status. The server's stderr and stray output go to log, redacted.
//
// If the server cannot be started, Run answers each request with the cause until
// the client hangs up (at a terminal, not at all), and then returns it. A read of in may outlast Run.
func Run(ctx context.Context, config Config, server Server, in io.Reader, out, log io.Writer) (status int, err error) {
	return newSession(config, patience{
		listing: 30 * time.Second, consent: 10 * time.Minute, correction: 3 * time.Second, replies: 5 * time.Second,
		// A sandbox sends SIGTERM by itself after three seconds, and the end of ctx kills it.
		exit: 4 * time.Second,
	}).run(ctx, server, in, out, log)
}
