package launch

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"mcpm/guard/behaviour/judge"
	"mcpm/guard/behaviour/ledger"
	"mcpm/guard/events"
	"mcpm/guard/inspect"
	"mcpm/guard/local"
	"mcpm/guard/operator"
	"mcpm/guard/pins"
	"mcpm/guard/relay"
	"mcpm/providers/state"
	"mcpm/spec/guarding"
	"mcpm/spec/printable"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// post is where a guard stands.
type post struct {
	home state.Home
	// book names the server, and its checkout and stack if it has them.
	book *book
	log  io.Writer
}

// guard returns the relay's settings, or nil if the server has no guard.
func (l launcher) guard(process Process) (*relay.Config, error) {
	name := l.address.Name()
	block, settings := l.record.GuardOf(name)
	if block == "" {
		return nil, nil
	}
	reviewed, err := local.Reviewed(l.checkout.Home, l.server)
	if err != nil {
		return nil, remedy.With(fmt.Errorf("cannot read the reviewed tools of %s: %w", l.address, err),
			"Run \"mcpm apply\" in %s", l.record.Root)
	}
	config, err := post{home: l.checkout.Home, book: process.book, log: l.log}.man(settings.Settings, process.secrets,
		&pins.Checker{
			Reviewed: reviewed, Basis: local.Basis(l.record, name), Settings: l.uncapturedSettings(),
			Adopted: l.wasAdopted(),
			Store:   local.Memory(l.checkout.PinsPath(name)),
			Advice:  fmt.Sprintf(`"mcpm status" in %s shows the user what changed, and how to accept it.`, l.record.Root),
		})
	config.BudgetDir, config.Place, config.Judge = l.checkout.BudgetDir(name), process.place(), l.judge(settings.Judge)
	return config, err
}

func (l launcher) judge(recorded state.Judge) *judge.Program {
	if len(recorded.Command) == 0 {
		return nil
	}
	// The command was reviewed for the checkout that applied it, not for a worktree.
	l.values = map[stack.Ref]string{stack.RefRoot: l.record.Root}
	argv := l.expandAll(recorded.Command)
	argv[0] = l.locate(argv[0], recorded.Program)
	return judge.New(argv, l.record.Root, recorded.Timeout)
}

// place is where the server's relative paths start. A URL's are not on this machine.
func (p Process) place() (place ledger.Place) {
	if p.bridge != nil {
		return place
	}
	place.Dir, _ = filepath.Abs(p.Dir) // Where either is unknown, paths are kept as they are written.
	place.Home, _ = os.UserHomeDir()
	if p.sandbox != nil {
		place.Home = p.sandbox.Home
	}
	return place
}

func (p post) man(settings guarding.Settings, secrets []string, pinned *pins.Checker) (*relay.Config, error) {
	var once sync.Once
	failed := func(err error) {
		once.Do(func() { fmt.Fprintln(p.log, "mcpm: the guard cannot keep its notes:", printable.Line(err.Error())) })
	}
	// Credentials are taken out of a stored definition whatever the stack's rules say.
	pinned.Failed, pinned.Redact = failed, inspect.New(inspect.Options{Secrets: secrets}).RedactJSON
	log, source := openEvents(p.home), p.book.source
	return &relay.Config{
		Name: source.Server, Settings: settings, Secrets: secrets, Pins: pinned, Account: p.book.addCall,
		Operator: operator.ApprovalClient{
			Store: local.Desk(p.home), Origin: source.Origin, Server: source.Server, Failed: failed,
		},
		Record: func(event events.Event) {
			event.Stack, event.Server = source.Stack, source.Server
			event.Reviewed = names(pinned.Reviewed, event.Tool)
			if err := log.add(event); err != nil {
				failed(err)
			}
		},
	}, pinned.Open()
}

// names reports whether a catalog, if there is one, has a tool or a prompt of this name.
func names(catalog *pins.Catalog, name string) bool {
	return catalog != nil &&
		slices.ContainsFunc([]pins.Key{{Kind: pins.Tool, Name: name}, {Kind: pins.Prompt, Name: name}},
			func(key pins.Key) bool {
				return len(catalog.Find(key)) > 0 || catalog.Varies(key)
			})
}
