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

// book is one session's part of the ledger of calls.
type book struct {
	ledger.Writer
	source ledger.Source
}

// newBook touches no file before the first row. Of the source, it fills in the session.
func newBook(home state.Home, source ledger.Source, secrets []string, log io.Writer) *book {
	source.Session = strings.ToLower(rand.Text()[:12])
	inspector := sync.OnceValue(func() *inspect.Inspector { return inspect.New(inspect.Options{Secrets: secrets}) })
	var once sync.Once
	return &book{source: source, Writer: ledger.Writer{
		Dir: home.LedgerDir(),
		Redact: func(text string) string {
			clean, _ := inspector().Redact([]byte(text))
			return string(clean)
		},
		Failed: func(err error) { once.Do(func() { fmt.Fprintln(log, "mcpm:", printable.Line(err.Error())) }) },
	}}
}

func (b *book) addCall(row ledger.Row) {
	row.Origin, row.Stack, row.Session = b.source.Origin, b.source.Stack, b.source.Session
	b.Add(row)
}

// watch enters the hosts that a sandbox lets its server reach, and those that it does not.
func (b *book) watch(sandbox *confine.Sandbox) {
	add := func(destination string, outcome ledger.Outcome) {
		b.Add(ledger.Row{
			Source: &b.source, Kind: ledger.Connection, Time: time.Now(), Outcome: outcome,
			Named: ledger.Named{Hosts: []string{ledger.Host(destination)}},
		})
	}
	warn := sandbox.Refused
	sandbox.Reached = func(destination string) { add(destination, ledger.OK) }
	sandbox.Refused = func(destination, why string) {
		add(destination, ledger.Refused)
		warn(destination, why)
	}
}
