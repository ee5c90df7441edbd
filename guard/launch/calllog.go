package launch

import (
	"crypto/rand"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcpm/guard/behaviour/ledger"
	"mcpm/guard/confine"
	"mcpm/guard/inspect"
	"mcpm/providers/state"
	"mcpm/spec/printable"
	"mcpm/spec/sorted"
)

// callLog writes one session's tool calls and network connections to the ledger.
type callLog struct {
	ledger.Writer
	source ledger.Source
	// secrets holds the secrets of all the server's runs, and redactor returns an inspector that knows them.
	secrets  []string
	redactor atomic.Pointer[func() *inspect.Inspector]
}

// newCallLog returns a log for a new session, and sets source.Session. It creates no file until the first row is added.
func newCallLog(home state.Home, source ledger.Source, log io.Writer) *callLog {
	source.Session = strings.ToLower(rand.Text()[:12])
	var once sync.Once
	c := &callLog{source: source, Writer: ledger.Writer{
		Dir:    home.LedgerDir(),
		Failed: func(err error) { once.Do(func() { fmt.Fprintln(log, "mcpm:", printable.Line(err.Error())) }) },
	}}
	c.Redact = func(text string) string {
		redactor := *c.redactor.Load()
		clean, _ := redactor().Redact([]byte(text))
		return string(clean)
	}
	c.addSecrets(nil)
	return c
}

// addSecrets makes the log redact more values.
func (c *callLog) addSecrets(values []string) {
	c.secrets = sorted.Union(c.secrets, values)
	options := inspect.Options{Secrets: c.secrets}
	c.redactor.Store(new(sync.OnceValue(func() *inspect.Inspector { return inspect.New(options) })))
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
