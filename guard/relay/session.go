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
	"mcpm/guard/pins"
	"mcpm/guard/restore"
	"mcpm/spec/guarding"
)

// session is the state of one connection.
type session struct {
	Config
	patience  patience
	inspector *inspect.Inspector
	// redactor is for what the guard writes down, where no override may let a secret through.
	redactor func() *inspect.Inspector
	log      *outbox
	gate     *gate.Gate
	// hearings are the runs of the judge, which end when sitting does.
	hearings sync.WaitGroup
	sitting  context.Context

	// mu guards all below, and the peers' tables.
	mu             sync.Mutex
	client, server *peer
	tools, prompts catalog
	// opened counts requests, and heldBytes what has been set aside.
	opened, heldBytes int
	// clientElicits is what the handshake declared.
	clientElicits bool
	tickets       map[string]*ticket
	continuations map[string]bool
	floods        floods
	meter         *budget.Meter
	loops         *loops.Detector
	hidden        *restore.Memory
	tallies       map[string]*tally
	strayed       bool
	// settled is closed once the client has hung up and waits for nothing.
	settled chan struct{}
	over    bool
}

// peer is the client or the server.
type peer struct {
	side  inspect.Side
	name  string
	other *peer
	out   *outbox
	// asked holds the requests that it has made of the other, and those that the guard has.
	asked    map[frame.ID]*exchange
	maxAsked int
	// gone says why it will answer nothing more.
	gone string
}

func newSession(config Config, patience patience) *session {
	action := func(rule string, usual guarding.Action) guarding.Action {
		return config.Settings.ActionFor(rule, usual, time.Now())
	}
	s := &session{
		Config: config, patience: patience,
		inspector: inspect.New(inspect.Options{Secrets: config.Secrets, Action: action}),
		redactor: sync.OnceValue(func() *inspect.Inspector {
			return inspect.New(inspect.Options{Secrets: config.Secrets,
				Action: func(rule string, usual guarding.Action) guarding.Action {
					if usual == guarding.Redact {
						return usual
					}
					return action(rule, usual)
				}})
		}),
		client:  &peer{side: inspect.Client, name: "client", asked: map[frame.ID]*exchange{}, maxAsked: maxClientRequests},
		server:  &peer{side: inspect.Server, name: "server", asked: map[frame.ID]*exchange{}, maxAsked: maxServerRequests},
		tools:   catalog{kind: pins.Tool, key: "tools", method: listTools, entries: entries{}},
		prompts: catalog{kind: pins.Prompt, key: "prompts", method: listPrompts, entries: entries{}},
		tickets: map[string]*ticket{}, continuations: map[string]bool{}, tallies: map[string]*tally{},
		gate: gate.New(config.Settings), meter: budget.New(config.Settings.Budget, config.BudgetDir), loops: loops.New(),
		hidden: restore.New(), settled: make(chan struct{}),
	}
	s.client.other, s.server.other = s.server, s.client
	return s
}

// locked runs f under the lock, unless the session is over.
func (s *session) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.over {
		f()
		s.noteSettled()
	}
}

func (s *session) after(wait time.Duration, f func()) *time.Timer {
	return time.AfterFunc(wait, func() { s.locked(f) })
}

func (s *session) noteSettled() {
	if s.client.gone == "" || isClosed(s.settled) {
		return
	}
	for _, ex := range s.client.asked {
		if ex.stage != cancelled && ex.method != listen {
			return
		}
	}
	close(s.settled)
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
