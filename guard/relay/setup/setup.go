// Package setup defines what a relay is given: a server to run, the settings of its guard, and the stores of this
// machine.
package setup

import (
	"context"
	"os"
	"time"

	"mcpm/guard/behaviour/flow"
	"mcpm/guard/behaviour/judge"
	"mcpm/guard/behaviour/ledger"
	"mcpm/guard/events"
	"mcpm/guard/frame"
	"mcpm/guard/pins"
	"mcpm/guard/supervisor"
	"mcpm/spec/guarding"
)

// Server runs a server until it exits or ctx is cancelled. It returns an error only if the server could not be
// started. The relay owns the three files and closes them.
type Server func(ctx context.Context, stdin, stdout, stderr *os.File) (status int, err error)

// Setup describes a server as it is applied now.
type Setup struct {
	// Config is used while the server is stopped, and so has no secrets. Its Settings and Judge are always used.
	Config Config
	Plan   supervisor.Plan
	// Prepare checks the server's files and fetches its secrets. The relay calls it before each start.
	Prepare func(ctx context.Context) (Prepared, error)
}

// Prepared is a server that is ready for one run.
type Prepared struct {
	Config Config
	Run    Server
	// IsPrivate reports whether a text from the server contains a secret, or something else that must not be saved.
	IsPrivate func(text string) bool
	// OnExit is called when the server has exited and its output has been handled. It returns true if the session must
	// end, for example because the client has sent a signal.
	OnExit func(status int, err error) (endSession bool)
}

// Config says how to guard one server. The relay never calls Pins, Operator, Record or LogCall concurrently.
type Config struct {
	Name string
	// Unguarded is true if the server has no guard. Pins, Operator, Record, LogCall and Judge are then nil.
	Unguarded bool
	Settings  guarding.Settings
	// Secrets are the secret values that the server was given.
	Secrets  []string
	Pins     Pins
	Operator Operator
	// Record receives each event. The relay fills in everything but the event's Stack.
	Record func(events.Event)
	// LogCall, if set, receives a ledger row for each tool call, and must not block. It may modify the row's Source,
	// in which Origin, Stack and Session are empty.
	LogCall func(ledger.Row)
	// OnRequest, if set, is called for each request that is sent to the server, or that fails because the server has
	// exited. OnReply, if set, is called for each reply from the server; ok is false for an error. They are
	// never called concurrently, and must not block.
	OnRequest func()
	OnReply   func(ok bool)
	// OnLogLines, if set, receives the lines of the server's stderr and stray output, redacted.
	OnLogLines func([]string)
	// ExplainError, if set, returns edits for the reply to a request that was sent at the given time. The guard
	// inspects the edited reply.
	ExplainError func(reply frame.Message, sentAt time.Time) []frame.Edit
	// BaseDirs holds the folders against which the server resolves the paths in a call.
	BaseDirs ledger.BaseDirs
	// BudgetDir is the folder in which all relays of this server share their usage. Only daily limits need it.
	BudgetDir string
	// Flow says how to label the server's tools, and JoinFlow joins the client's session. The relay calls it at most
	// once.
	Flow     flow.Server
	JoinFlow func() *flow.Session
	// Judge is nil if the guard has no judge.
	Judge *judge.Program
	// SeparateProcess is true if the server runs in another process. The relay then uses blocking reads. They are faster,
	// but each occupies one of the Go scheduler's processors for milliseconds, which would slow down a server in this
	// process.
	SeparateProcess bool
}

// Pins knows which definitions have been reviewed or accepted.
type Pins interface {
	// Check compares definitions with their pins. The definitions are the tools or prompts of one reply, without those
	// that the tool filters hide, or else the instructions or one MCP Apps page. hasMore is true if the list continues.
	// Check must not keep the byte slices.
	Check(kind pins.Kind, definitions [][]byte, hasMore bool) []pins.Status
	// Expects reports whether any definition of the kind has been pinned or seen. If not, a call need not wait for the
	// list.
	Expects(kind pins.Kind) bool
	// NamesPage reports whether a tool names this resource as its MCP Apps page.
	NamesPage(address string) bool
	// IsSkillFile reports whether this resource belongs to a skill that lists its files.
	IsSkillFile(address string) bool
	// Revision changes whenever the user accepts a change. The relay calls it only for a withheld definition.
	Revision() int
	// Remedy returns a sentence that says how to review and accept a change.
	Remedy() string
}

// Operator gives the decisions that the user made at a terminal. The relay consults it only when about to act on a
// finding.
type Operator interface {
	// Paused reports whether the user has paused this server's guard.
	Paused() bool
	// TakeApproval returns true, once, if the user has approved exactly this question. Otherwise it stores the question,
	// and returns the code with which the user can approve it.
	TakeApproval(q Question) (ok bool, code string)
}

// Question describes a message that needs the user's consent.
type Question struct {
	// Digest is a hash of the rules, the method, and the canonical parameters or result without _meta.
	Digest string
	Rules  []string
	// Summary is one line of limited length, which is redacted and safe to print.
	Summary string
	// Excerpts holds the places where rules matched, each as such a line. They are a peer's text, so they must not be
	// stored where an agent could read them.
	Excerpts []string
}
