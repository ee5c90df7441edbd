package relay

import (
	"context"
	"io"
	"math"
	"reflect"
	"runtime/debug"
	"sync"
	"time"

	"mcpm/guard/frame"
	"mcpm/guard/inspect"
	"mcpm/guard/mcp"
	"mcpm/guard/pins"
	"mcpm/guard/relay/accounts"
	"mcpm/guard/relay/findings"
	"mcpm/guard/relay/flows"
	"mcpm/guard/relay/limits"
	"mcpm/guard/relay/rule"
	"mcpm/guard/relay/stdio"
	"mcpm/guard/restore"
	"mcpm/guard/supervisor"
	"mcpm/spec/guarding"
	"mcpm/spec/sorted"
)

// session is the state of one connection between a client and a server.
type session struct {
	timeouts timeouts
	// follow returns the server's new setup if an apply has changed it, and otherwise nil.
	follow func() *Setup
	// starts passes each run of the server that the supervisor asks for to the goroutine that carries it out.
	starts chan *serverRun
	// releaseMemory is a timer that returns unused memory to the system. It is started when the session may begin a long
	// wait. See releaseDelay.
	releaseMemory *time.Timer
	// judgeRuns tracks the running judge processes, and cancelling judgeCtx stops them.
	judgeRuns sync.WaitGroup
	judgeCtx  context.Context

	// mu protects the fields below and the peers' requests.
	mu sync.Mutex
	// Config is the running server's configuration, or setup.Config while no server runs.
	Config
	setup      Setup
	supervisor *supervisor.Supervisor
	// current is nil while the server is stopped.
	current        *serverRun
	inspector      *inspect.Inspector
	report         findings.Reporter
	client, server *peer
	ids            idMap
	tools, prompts definitions
	// requestCount counts the requests so far. waitingBytes is the size of the messages that are set aside.
	requestCount, waitingBytes int
	// clientCanElicit is true if the client declared in its handshake that it can show a form.
	clientCanElicit bool
	// pendingConsents holds the open questions of the stateless revision, keyed by requestState.
	pendingConsents map[string]*pendingConsent
	// refused is the last result that the guard has refused, or nil.
	refused *refusedResult
	// continuations holds a digest for each approved call that the client may repeat to answer the server's request for
	// input.
	continuations map[string]bool
	// inputs limits how often the server asks for input.
	inputs   limits.Inputs
	accounts *accounts.Accounts
	flows    flows.Tracker
	// redactions remembers the values that were redacted, so that they can be put back into a later call.
	redactions        *restore.Memory
	loggedStrayOutput bool
	// drained is closed once the client has disconnected and none of its requests needs a reply.
	drained chan struct{}
	// ended is true once the session is over, after which locked does nothing.
	ended bool
}

// peer is the client or the server.
type peer struct {
	side  inspect.Side
	name  string
	other *peer
	// out writes to this peer.
	out *stdio.Outbox
	// requests holds the open requests to the other peer, whether this peer or the guard made them.
	requests    map[frame.ID]*exchange
	maxRequests int
	// goneReason is set once the peer can no longer answer, and is the error for requests to it.
	goneReason string
}

func newSession(setup Setup, follow func() *Setup, waits timeouts) *session {
	s := &session{
		setup: setup, follow: follow, timeouts: waits, starts: make(chan *serverRun, 1), ids: newIDMap(),
		client: &peer{
			side: inspect.Client, name: "client", requests: map[frame.ID]*exchange{}, maxRequests: rule.MaxClientRequests,
		},
		server: &peer{
			side: inspect.Server, name: "server", requests: map[frame.ID]*exchange{}, maxRequests: rule.MaxServerRequests,
			out: stdio.NewOutbox(io.Discard),
		},
		tools:           newDefinitions(pins.Tool, "tools", mcp.ListTools),
		prompts:         newDefinitions(pins.Prompt, "prompts", mcp.ListPrompts),
		pendingConsents: map[string]*pendingConsent{}, continuations: map[string]bool{},
		redactions: restore.New(), drained: make(chan struct{}),
	}
	s.releaseMemory = time.AfterFunc(math.MaxInt64, debug.FreeOSMemory)
	s.report = findings.Reporter{Config: &s.Config, After: s.after}
	s.inputs.Reporter, s.flows.Reporter, s.accounts = &s.report, &s.report, accounts.New(&s.report)
	s.client.other, s.server.other = s.server, s.client
	s.supervisor = supervisor.New(supervised{s}, setup.Plan)
	s.configure(setup.Config)
	return s
}

// configure guards the following messages with config, and with the settings that are applied now. The secrets of
// earlier runs are still redacted, because a server may have stored them.
func (s *session) configure(config Config) {
	settings := s.setup.Config.Settings
	config.Settings, config.Judge = settings, s.setup.Config.Judge
	config.Flow, config.JoinFlow = s.setup.Config.Flow, s.setup.Config.JoinFlow
	if !reflect.DeepEqual(config.Flow, s.Flow) {
		clear(s.tools.Entries) // The tools get their new labels when they are listed again.
	}
	if added := s.setup.Config; config.Unguarded && !added.Unguarded {
		// An apply has added a guard while the server runs.
		config.Unguarded, config.Pins, config.Operator = false, added.Pins, added.Operator
		config.Record, config.LogCall, config.BudgetDir = added.Record, added.LogCall, added.BudgetDir
	}
	config.Secrets = sorted.Union(s.Secrets, config.Secrets)
	action := func(rule string, defaultAction guarding.Action) guarding.Action {
		return settings.ActionFor(rule, defaultAction, time.Now())
	}
	s.Config = config
	s.accounts.Configure()
	s.inspector = inspect.New(inspect.Options{Secrets: config.Secrets, Action: action})
	// What the guard logs is always redacted, even if the stack overrides a rule that redacts.
	s.report.Redactor = sync.OnceValue(func() *inspect.Inspector {
		return inspect.New(inspect.Options{Secrets: config.Secrets,
			Action: func(rule string, defaultAction guarding.Action) guarding.Action {
				if defaultAction == guarding.Redact {
					return defaultAction
				}
				return action(rule, defaultAction)
			}})
	})
}

// locked runs f while holding the mutex. It does nothing once the session has ended.
func (s *session) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.ended {
		f()
		s.closeIfDrained()
	}
}

// after runs f after a delay, while holding the mutex.
func (s *session) after(wait time.Duration, f func()) *time.Timer {
	return time.AfterFunc(wait, func() { s.locked(f) })
}

func (s *session) closeIfDrained() {
	if s.client.goneReason != "" && !isClosed(s.drained) && !s.client.isWaiting() {
		close(s.drained)
	}
}

// isWaiting reports whether a request to the other peer needs a reply. A subscription does not.
func (p *peer) isWaiting() bool {
	for _, ex := range p.requests {
		if ex.stage != cancelled && ex.Request != mcp.Listen {
			return true
		}
	}
	return false
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
