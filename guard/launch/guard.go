package launch

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"mcpm/guard/approval"
	"mcpm/guard/behaviour/flow"
	"mcpm/guard/behaviour/judge"
	"mcpm/guard/behaviour/ledger"
	"mcpm/guard/events"
	"mcpm/guard/inspect"
	"mcpm/guard/local"
	"mcpm/guard/pins"
	"mcpm/guard/relay"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/guarding"
	"mcpm/spec/printable"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// guardBuilder connects a relay to this machine's logs, pins and approvals.
type guardBuilder struct {
	home state.Home
	// calls is the session's call log. Its source names the server, and the checkout and stack if there are any.
	calls *local.CallLog
	// project is the folder that the client works in.
	project string
	log     io.Writer
}

// reviewedTools returns the definitions that the lock pins for the server.
func (l launcher) reviewedTools() (*pins.Catalog, error) {
	reviewed, err := local.Reviewed(l.checkout.Home, l.server)
	if err != nil {
		return nil, remedy.With(fmt.Errorf("cannot read the reviewed tools of %s: %w", l.address, err),
			"Run \"mcpm apply\" in %s", l.record.Root)
	}
	return reviewed, nil
}

// relayConfig returns the relay's settings for a process. For a stopped server, the process has only its call log.
// guard is nil if the server has none.
func (l launcher) relayConfig(process Process, guard *state.Guard) (*relay.Config, error) {
	name := l.address.Name()
	if guard == nil {
		return &relay.Config{Name: name, Unguarded: true, Secrets: process.secrets, BaseDirs: process.baseDirs()}, nil
	}
	reviewed, err := l.reviewedTools()
	if err != nil {
		return nil, err
	}
	builder := guardBuilder{home: l.checkout.Home, calls: process.calls, project: l.values[stack.RefProject], log: l.log}
	config, err := builder.build(guard.Settings, process.secrets, &pins.Checker{
		Reviewed: reviewed, Basis: local.Basis(l.record, name), Settings: l.uncapturedSettings(),
		Adopted: l.wasAdopted(), Paths: l.pinPaths(process),
		Store:  local.PinFile(l.checkout.PinsPath(name)),
		Advice: fmt.Sprintf(`"mcpm status" in %s shows the user what changed, and how to accept it.`, l.record.Root),
	})
	config.BudgetDir, config.BaseDirs = l.checkout.BudgetDir(name), process.baseDirs()
	config.Flow.Server = local.LabelFacts(l.record, name)
	config.Judge = l.newJudge(guard.Judge)
	return config, err
}

// newJudge returns the judge program of a guard, or nil if it has none.
func (l launcher) newJudge(recorded state.Judge) *judge.Program {
	if len(recorded.Command) == 0 {
		return nil
	}
	// The command was reviewed for the checkout that applied it, not for a worktree.
	l.values = map[stack.Ref]string{stack.RefRoot: l.record.Root}
	argv := l.expandAll(recorded.Command)
	argv[0] = l.programPath(argv[0], recorded.Program)
	return judge.New(argv, l.record.Root, recorded.Timeout)
}

// baseDirs returns the folders that the server resolves relative paths and "~" against. It is zero for a remote
// server, whose files are not on this machine.
func (p Process) baseDirs() (dirs ledger.BaseDirs) {
	if p.bridge != nil {
		return dirs
	}
	dirs.Dir, _ = filepath.Abs(p.Dir) // If either folder is unknown, paths are logged as written.
	dirs.Home, _ = os.UserHomeDir()
	if p.sandbox != nil {
		dirs.Home = p.sandbox.Home
	}
	return dirs
}

// build returns the relay's settings for a guarded server, and opens the checker's pins. It returns the settings even
// with an error.
func (b guardBuilder) build(
	settings guarding.Settings, secrets []string, checker *pins.Checker,
) (*relay.Config, error) {
	var once sync.Once
	failed := func(err error) {
		once.Do(func() { fmt.Fprintln(b.log, "mcpm: the guard cannot save its records:", printable.Line(err.Error())) })
	}
	// Credentials are always removed from a stored definition, even if the stack overrides the redaction rules.
	checker.OnError, checker.Redact = failed, inspect.New(inspect.Options{Secrets: secrets}).RedactJSON
	log, source := openEvents(b.home), b.calls.Source
	return &relay.Config{
		Name: source.Server, Settings: settings, Secrets: secrets, Pins: checker, LogCall: b.calls.AddCall,
		Flow: flow.Server{Name: source.Server, Stack: source.Origin},
		JoinFlow: func() *flow.Session {
			project, _ := disk.Resolve(cmp.Or(b.project, ".")) // If it is gone, no file lies in it.
			return local.FlowSession(b.home, project, failed)
		},
		Operator: approval.Client{
			Store: local.ApprovalFile(b.home), Origin: source.Origin, Server: source.Server, OnError: failed,
			Encrypt: func(text []byte) ([]byte, error) { return b.home.Key().Seal(text) },
		},
		Record: func(event events.Event) {
			event.Stack, event.Server = source.Stack, source.Server
			event.Reviewed = hasDefinition(checker.Reviewed, event.Tool)
			if err := log.add(event); err != nil {
				failed(err)
			}
		},
	}, checker.Open()
}

// hasDefinition reports whether the catalog, which may be nil, has a definition with this name.
func hasDefinition(catalog *pins.Catalog, name string) bool {
	has := func(kind pins.Kind) bool {
		key := pins.Key{Kind: kind, Name: name}
		return len(catalog.Find(key)) > 0 || catalog.Varies(key)
	}
	return catalog != nil &&
		(has(pins.Tool) || has(pins.Prompt) || has(pins.Page) || has(pins.Skill) || has(pins.SkillFile))
}
