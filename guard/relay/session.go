package relay

import (
	"context"
	"sync"
	"time"

	"mcpm/guard/behaviour/budget"
	"mcpm/guard/behaviour/gate"
	"mcpm/guard/behaviour/loops"
	"mcpm/guard/frame"
	"mcpm/guard/inspect"
	"mcpm/guard/mcp"
	"mcpm/guard/pins"
	"mcpm/guard/relay/stdio"
	"mcpm/guard/restore"
	"mcpm/spec/guarding"
)

// session is the state of one connection between a client and a server.
type session struct {
	Config
	timeouts  timeouts
	inspector *inspect.Inspector
	// redactor redacts the text that the guard logs. Unlike inspector, it ignores overrides that would let a secret
	// through.
	redactor func() *inspect.Inspector
	log      *stdio.Outbox
	gate     *gate.Gate
	// judgeRuns tracks the running judge processes, and cancelling judgeCtx stops them.
	judgeRuns sync.WaitGroup
	judgeCtx  context.Context

	// mu protects the fields below and the peers' requests.
	mu             sync.Mutex
	client, server *peer
	tools, prompts catalog
	// requestCount counts the requests so far. waitingBytes is the size of the messages that are set aside.
	requestCount, waitingBytes int
	// clientCanElicit is true if the client declared in its handshake that it can show a form.
	clientCanElicit bool
	// pendingConsents holds the open questions of the stateless revision, keyed by requestState.
	pendingConsents map[string]*pendingConsent
	// continuations holds a digest for each approved call that the client may repeat to answer the server's request for
	// input.
	continuations     map[string]bool
	rateLimits        rateLimits
	meter             *budget.Meter
	loops             *loops.Detector
	redactions        *restore.Memory
	eventCounters     map[string]*eventCounter
	loggedStrayOutput bool
	// drained is closed once the client has disconnected and none of its requests needs a reply.
	drained chan struct{}
	ended   bool
}

// peer is the client or the server.
type peer struct {
	side  inspect.Side
	name  string
	other *peer
	out   *stdio.Outbox
	// requests holds the open requests to the other peer, whether this peer or the guard made them.
	requests    map[frame.ID]*exchange
	maxRequests int
	// goneReason is set once the peer can no longer answer, and is the error for requests to it.
	goneReason string
}

func newSession(config Config, limits timeouts) *session {
	action := func(rule string, defaultAction guarding.Action) guarding.Action {
		return config.Settings.ActionFor(rule, defaultAction, time.Now())
	}
	s := &session{
		Config: config, timeouts: limits,
		inspector: inspect.New(inspect.Options{Secrets: config.Secrets, Action: action}),
		redactor: sync.OnceValue(func() *inspect.Inspector {
			return inspect.New(inspect.Options{Secrets: config.Secrets,
				Action: func(rule string, defaultAction guarding.Action) guarding.Action {
					if defaultAction == guarding.Redact {
						return defaultAction
					}
					return action(rule, defaultAction)
				}})
		}),
		client: &peer{
			side: inspect.Client, name: "client", requests: map[frame.ID]*exchange{}, maxRequests: maxClientRequests,
		},
		server: &peer{
			side: inspect.Server, name: "server", requests: map[frame.ID]*exchange{}, maxRequests: maxServerRequests,
		},
		tools:           catalog{kind: pins.Tool, key: "tools", method: mcp.ListTools, entries: entries{}},
		prompts:         catalog{kind: pins.Prompt, key: "prompts", method: mcp.ListPrompts, entries: entries{}},
		pendingConsents: map[string]*pendingConsent{}, continuations: map[string]bool{},
		eventCounters: map[string]*eventCounter{},
		gate:          gate.New(config.Settings), meter: budget.New(config.Settings.Budget, config.BudgetDir),
		loops:      loops.New(),
		redactions: restore.New(), drained: make(chan struct{}),
	}
	s.client.other, s.server.other = s.server, s.client
	return s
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
	if s.client.goneReason == "" || isClosed(s.drained) {
		return
	}
	for _, ex := range s.client.requests {
		if ex.stage != cancelled && ex.method != mcp.Listen {
			return
		}
	}
	close(s.drained)
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
