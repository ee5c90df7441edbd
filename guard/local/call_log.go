package local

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
	"mcpm/guard/once"
	"mcpm/providers/state"
	"mcpm/spec/printable"
	"mcpm/spec/sorted"
)

// CallLog writes one session's tool calls and network connections to the ledger.
type CallLog struct {
	ledger.Writer
	Source ledger.Source
	// secrets holds the secrets of all the server's runs, and redactor returns an inspector that knows them.
	secrets  []string
	redactor atomic.Pointer[func() *inspect.Inspector]
}

// NewCallLog returns a log for a new session, and sets source.Session. It creates no file until the first row is added.
// log gets one warning if rows cannot be written.
func NewCallLog(home state.Home, source ledger.Source, log io.Writer) *CallLog {
	source.Session = strings.ToLower(rand.Text()[:12])
	var warnOnce sync.Once
	c := &CallLog{Source: source, Writer: ledger.Writer{
		Dir:     home.LedgerDir(),
		OnError: func(err error) { warnOnce.Do(func() { fmt.Fprintln(log, "mcpm:", printable.Line(err.Error())) }) },
	}}
	c.Redact = func(text string) string {
		redactor := *c.redactor.Load()
		clean, _ := redactor().Redact([]byte(text))
		return string(clean)
	}
	c.AddSecrets(nil)
	return c
}

// AddSecrets makes the log redact more values.
func (c *CallLog) AddSecrets(values []string) {
	c.secrets = sorted.Union(c.secrets, values)
	options := inspect.Options{Secrets: c.secrets}
	c.redactor.Store(new(sync.OnceValue(func() *inspect.Inspector { return inspect.New(options) })))
}

// AddCall logs a tool call of this session.
func (c *CallLog) AddCall(row ledger.Row) {
	row.Origin, row.Stack, row.Session = c.Source.Origin, c.Source.Stack, c.Source.Session
	c.Add(row)
}

// RecordConnections makes the sandbox log each destination that it allows or refuses, once.
func (c *CallLog) RecordConnections(sandbox *confine.Sandbox) {
	var logged once.Each
	add := func(destination string, outcome ledger.Outcome) {
		if !logged.IsFirst(fmt.Sprint(outcome, destination)) {
			return
		}
		c.Add(ledger.Row{
			Source: &c.Source, Kind: ledger.Connection, Time: time.Now(), Outcome: outcome,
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
