// Package launch starts a server as the last apply recorded it.
//
// It reads neither the stack's settings nor the lock, so a pull changes nothing
// that runs. It fetches nothing, and writes only protocol to stdout.
package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/guard/behaviour/ledger"
	"mcpm/providers/container"
	"mcpm/providers/disk"
	"mcpm/providers/oci"
	"mcpm/providers/secrets"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/diag"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// launcher prepares one server.
type launcher struct {
	start    TrialRun
	checkout state.Checkout
	record   state.Record
	address  addr.Address
	server   state.Server
	// log takes mcpm's own lines, which go where the server's stderr does.
	log io.Writer
	// values holds what the server's references stand for.
	values map[stack.Ref]string
	// forClient is false for a start whose changes to the server's package are thrown away.
	forClient bool
}

// Prepare finds the server that target names as [STACK/]SERVER from the
// resolved folder dir, checks its tree and fetches its secrets.
func Prepare(ctx context.Context, home state.Home, dir, target string, log io.Writer) (Process, error) {
	return prepareApplied(ctx, home, dir, target, log, true)
}

// PrepareTrial is [Prepare] for a start that leaves alone what the server has saved beside its code.
// [Process.Close] must follow.
func PrepareTrial(ctx context.Context, home state.Home, dir, target string, log io.Writer) (Process, error) {
	return closedOnError(prepareApplied(ctx, home, dir, target, log, false))
}

func closedOnError(process Process, err error) (Process, error) {
	if err != nil {
		process.Close()
		return Process{}, err
	}
	return process, nil
}

func prepareApplied(
	ctx context.Context, home state.Home, dir, target string, log io.Writer, forClient bool,
) (Process, error) {
	stackName, name, qualified := strings.Cut(target, "/")
	if !qualified {
		stackName, name = "", target
	}
	record, root, err := findRecord(home, dir, stackName)
	if err != nil {
		return Process{}, err
	}
	l := newLauncher(TrialRun{Home: home, Record: record, Server: name, Root: root, Project: projectOf(dir, root)}, log)
	l.forClient = forClient
	if err := l.checkStartable(); err != nil {
		return Process{}, err
	}
	if err := l.checkAllowed(); err != nil {
		return Process{}, err
	}
	if forClient {
		// A checkout that an earlier version applied has no owner yet, without which its data would not follow a move.
		_ = l.checkout.NoteOwner()
	}
	process, err := l.prepare(ctx)
	// What fails in a worktree says nothing of the checkout that it borrows from.
	if root == record.Root {
		process.checkout, process.server = l.checkout, name
	}
	if err != nil {
		return process, err
	}
	process.book = newBook(home, ledger.Source{Origin: record.Root, Stack: record.Stack, Server: name}, process.secrets,
		log)
	if process.sandbox != nil {
		process.book.watch(process.sandbox)
	}
	process.guard, err = l.guard(process)
	return process, err
}

func newLauncher(start TrialRun, log io.Writer) launcher {
	return launcher{
		start:    start,
		log:      log,
		checkout: state.Checkout{Home: start.Home, Root: start.Record.Root},
		record:   start.Record,
		address:  addr.Server(start.Server),
		server:   start.Record.Servers[start.Server],
		values:   map[stack.Ref]string{stack.RefRoot: start.Root, stack.RefProject: cmp.Or(start.Project, start.Root)},
	}
}

func (l launcher) prepare(ctx context.Context) (process Process, err error) {
	if l.server.Remote != nil {
		process.secrets, err = l.fetchSecrets(ctx)
		if err == nil {
			process.bridge, err = l.bridge(ctx)
		}
		return process, err
	}
	process.tree, err = l.holdTree()
	if err != nil {
		return process, err
	}
	process.Argv, process.searchDirs, err = l.program(process.tree.path)
	if err != nil {
		return process, err
	}
	process.sandbox, err = l.sandbox()
	if err != nil {
		return process, err
	}
	// Last, so that no secret is fetched for a server that will not start.
	process.secrets, err = l.fetchSecrets(ctx)
	if err == nil {
		err = l.complete(&process)
	}
	return process, err
}

// fetchSecrets returns the values that are to be redacted.
func (l launcher) fetchSecrets(ctx context.Context) (values []string, err error) {
	if l.start.Anonymous {
		return nil, nil
	}
	for _, name := range l.server.SecretNames() {
		value, err := l.secret(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("%s needs %s, but %w", l.address, addr.Secret(name), err)
		}
		l.values[stack.SecretRef(name)] = value
		if !l.record.Secrets[name].Unredacted {
			values = append(values, value)
		}
	}
	return values, nil
}

// complete gives the process its arguments, environment and folder.
func (l launcher) complete(process *Process) (err error) {
	args, declared := l.expandAll(l.server.Args), make(map[string]string, len(l.server.Env))
	for name, value := range l.server.Env {
		declared[name] = l.expand(value)
	}
	passed := l.passedVariables()
	maps.Copy(declared, passed)
	process.secrets = append(process.secrets, credentialsIn(passed)...)
	switch pkg := l.server.Package; {
	case pkg != nil && pkg.Unpacked:
		return l.inImage(process, args, declared)
	case l.server.UnderEngine():
		image, imageErr := oci.EngineImage(l.checkout.Home.Store().Path(pkg.Tree))
		options, optionsErr := l.engineOptions(process.sandbox)
		err = errors.Join(imageErr, optionsErr)
		process.container = l.newContainer(process.sandbox)
		options = append(options, process.container.options()...)
		args, process.sandbox = container.RunArgs(image, options, slices.Sorted(maps.Keys(declared)), args), nil
		maps.Copy(declared, pkg.EngineEnv)
	case process.sandbox != nil:
		err = l.admit(process)
	}
	process.Argv = append(process.Argv, args...)
	process.Dir = l.fromRoot(l.expand(l.server.Cwd))
	if !disk.Exists(process.Dir) {
		return remedy.With(fmt.Errorf("cannot start %s: its folder %s does not exist", l.address, process.Dir),
			"Make it, or correct the server's cwd and run \"mcpm apply\"")
	}
	l.addProjectPrograms(process, declared)
	process.Env = environment(l.inheritedVariables(process), process.searchDirs, declared)
	return err
}

func (l launcher) checkStartable() error {
	root := l.values[stack.RefRoot]
	switch _, applied := l.record.Servers[l.address.Name()]; {
	case !applied:
		advice := `Run "mcpm apply" there`
		if near := diag.Suggest(l.address.Name(), slices.Sorted(maps.Keys(l.record.Servers))); near != "" {
			advice = fmt.Sprintf(`Did you mean %q? If it is new, run "mcpm apply" there`, near)
		}
		return remedy.With(fmt.Errorf("%s has not been applied in %s", l.address, l.record.Root), "%s", advice)
	case l.server.Disabled:
		return remedy.With(fmt.Errorf("%s is switched off in %s", l.address, l.record.Root),
			"Make its \"enabled\" true and run \"mcpm apply\"")
	case l.server.Direct:
		return remedy.With(fmt.Errorf("clients reach %s without mcpm", l.address),
			"Run \"mcpm apply\" in %s to correct their entries", l.record.Root)
	case len(l.server.Command) > 0 && root != l.record.Root:
		return remedy.With(fmt.Errorf(
			"%s is a command, and would run this worktree's files on the strength of an apply in %s", l.address,
			l.record.Root),
			"Run \"mcpm apply\" in %s", root)
	}
	return nil
}

func (l launcher) secret(ctx context.Context, name string) (string, error) {
	secret, applied := l.record.Secrets[name]
	switch {
	case l.start.Placeholder != "":
		return l.start.Placeholder, nil
	case !applied:
		return "", remedy.With(errors.New("it has not been applied"), "Run \"mcpm apply\" in %s", l.record.Root)
	case secret.Env != "":
		if value := os.Getenv(secret.Env); value != "" {
			return value, nil
		}
		return "", remedy.With(fmt.Errorf("%s is not set, or the client does not pass it on", secret.Env),
			"Set it where the client starts, or drop the secret's \"env\" and use \"mcpm secret set %s\"", name)
	case len(secret.Command) > 0:
		// The command was reviewed for the checkout that applied it, not for a worktree.
		l.values = map[stack.Ref]string{stack.RefRoot: l.record.Root}
		argv := l.expandAll(secret.Command)
		argv[0] = l.locate(argv[0], secret.Program)
		return secrets.FromCommand(ctx, argv, l.record.Root)
	}
	value, err := l.checkout.Vault(l.record.Stack, os.Getenv(secrets.StoreVariable)).Get(ctx, name)
	if errors.Is(err, secrets.ErrNotSet) {
		err = remedy.With(err, "Run \"mcpm secret set %s\" in %s", name, l.record.Root)
	}
	return value, err
}

// locate prefers where apply found a program; a relative path starts at the root.
func (l launcher) locate(name, recorded string) string {
	if strings.ContainsAny(name, `/\`) {
		return l.fromRoot(name)
	}
	return cmp.Or(recorded, name)
}

func (l launcher) fromRoot(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(l.values[stack.RefRoot], path)
}

func (l launcher) expand(text stack.Text) string {
	return text.Expand(func(ref stack.Ref) string { return l.values[ref] })
}

func (l launcher) expandAll(texts []stack.Text) []string {
	expanded := make([]string, len(texts))
	for i, text := range texts {
		expanded[i] = l.expand(text)
	}
	return expanded
}
