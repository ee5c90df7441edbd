package launch

import (
	"crypto/rand"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"mcpm/guard/behaviour/ledger"
	"mcpm/guard/confine"
	"mcpm/guard/inspect"
	"mcpm/providers/state"
	"mcpm/spec/printable"
)

// callLog writes one session's tool calls and network connections to the ledger.
type callLog struct {
	ledger.Writer
	source ledger.Source
}

// newCallLog returns a log for a new session, and sets source.Session. It creates no file until the first row is added.
func newCallLog(home state.Home, source ledger.Source, secrets []string, log io.Writer) *callLog {
	source.Session = strings.ToLower(rand.Text()[:12])
	inspector := sync.OnceValue(func() *inspect.Inspector { return inspect.New(inspect.Options{Secrets: secrets}) })
	var once sync.Once
	return &callLog{source: source, Writer: ledger.Writer{
		Dir: home.LedgerDir(),
		Redact: func(text string) string {
			clean, _ := inspector().Redact([]byte(text))
			return string(clean)
		},
		Failed: func(err error) { once.Do(func() { fmt.Fprintln(log, "mcpm:", printable.Line(err.Error())) }) },
	}}
}

func (c *callLog) addCall(row ledger.Row) {
	row.Origin, row.Stack, row.Session = c.source.Origin, c.source.Stack, c.source.Session
	c.Add(row)
}

// recordConnections makes the sandbox log each destination that it allows or refuses, once.
func (c *callLog) recordConnections(sandbox *confine.Sandbox) {
	var logged onceEach
	add := func(destination string, outcome ledger.Outcome) {
		if !logged.isFirst(fmt.Sprint(outcome, destination)) {
			return
		}
		c.Add(ledger.Row{
			Source: &c.source, Kind: ledger.Connection, Time: time.Now(), Outcome: outcome,
			Named: ledger.Named{Hosts: []string{ledger.Host(destination)}},
		})
	}
	report := sandbox.OnRefused
	sandbox.OnConnected = func(destination string) { add(destination, ledger.OK) }
	sandbox.OnRefused = func(refusal confine.Refusal) {
		if refusal.Kind == confine.RefusedHost {
			add(refusal.Target, ledger.Refused)
		}
		report(refusal)
	}
}
