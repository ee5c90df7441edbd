// Package launch starts a server exactly as the last apply recorded it.
//
// It takes no setting from the stack or the lock, so a git pull does not change what runs. It downloads
// nothing, and writes only protocol messages to stdout. It must not import the planner, and a test checks that.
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
	"mcpm/guard/local"
	"mcpm/providers/container"
	"mcpm/providers/disk"
	"mcpm/providers/secrets"
	"mcpm/providers/state"
	"mcpm/providers/variables"
	"mcpm/spec/addr"
	"mcpm/spec/diag"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// ErrSwitchedOff means that the user or the stack has switched the server off.
var ErrSwitchedOff = errors.New("switched off")

// launcher prepares one server to be started.
type launcher struct {
	// options says which server to start, and from which record. Despite the type's name, an ordinary launch uses it too,
	// and leaves the fields for captures empty, such as Placeholders.
	options  Options
	checkout state.Checkout
	record   state.Record
	address  addr.Address
	server   state.Server
	// log receives mcpm's own warnings, which go to the same place as the server's stderr.
	log io.Writer
	// values holds the values of the references, such as path.root and secrets, in the server's settings.
	values map[stack.Ref]string
	// forClient is true when a client starts the server. Otherwise anything that the server writes into its package
	// folder is discarded.
	forClient bool
}

// Run connects this process's input and output to the server that target names as [STACK/]SERVER, and returns the
// server's exit status. The search starts in dir, which must contain no symlinks.
func Run(ctx context.Context, home state.Home, dir, target string, log io.Writer) (status int, err error) {
	l, err := findServer(home, dir, target, log)
	if err != nil && !errors.Is(err, ErrSwitchedOff) {
		return 0, err
	}
	l.forClient = true
	// An older mcpm did not record the checkout's owner, which is needed to find its data after the checkout is moved.
	_ = l.checkout.SaveLocation()
	return l.serve(ctx)
}

// PrepareTemporary verifies an applied server's files and fetches its secrets, as [Run] does. The server runs from a
// temporary copy of its package, so the data that it has saved there is untouched. The caller must call
// [Process.Close].
func PrepareTemporary(ctx context.Context, home state.Home, dir, target string, log io.Writer) (Process, error) {
	l, err := findServer(home, dir, target, log)
	if err != nil {
		return Process{}, err
	}
	process, err := l.prepareApplied(ctx, l.newCallLog())
	if block, _ := l.record.GuardOf(l.address.Name()); block != "" && err == nil {
		process.Answers = l.answerStore(l.identity())
		_, err = l.reviewedTools()
	}
	return closeOnError(process, err)
}

// closeOnError passes on the results of preparing a process, and closes the process if that failed.
func closeOnError(process Process, err error) (Process, error) {
	if err != nil {
		process.Close()
		return Process{}, err
	}
	return process, nil
}

// findServer returns the launcher of an applied server that may be started. With [ErrSwitchedOff], the launcher is
// still valid.
func findServer(home state.Home, dir, target string, log io.Writer) (launcher, error) {
	l, err := findApplied(home, dir, target, log)
	if err == nil {
		err = l.checkStartable()
	}
	if err != nil {
		return l, err
	}
	return l, l.checkMachinePolicy()
}

// findApplied returns a launcher with the record that a target refers to. The record may lack the server.
func findApplied(home state.Home, dir, target string, log io.Writer) (launcher, error) {
	stackName, name, qualified := strings.Cut(target, "/")
	if !qualified {
		stackName, name = "", target
	}
	record, root, err := findRecord(home, dir, stackName, name)
	if err != nil {
		return launcher{}, err
	}
	project := projectOf(dir, root, record.Personal)
	options := Options{Home: home, Record: record, Server: name, Root: root, Project: project}
	return newLauncher(options, log), nil
}

// prepareApplied prepares the server so that its start, its connections and its sandbox's refusals are recorded. The
// caller must close the process, even after an error.
func (l launcher) prepareApplied(ctx context.Context, calls *local.CallLog) (Process, error) {
	name := l.address.Name()
	process, err := l.prepare(ctx)
	process = l.withStartRecording(process)
	if err != nil {
		return process, err
	}
	process.calls = calls
	calls.AddSecrets(process.secrets)
	if process.sandbox != nil {
		calls.RecordConnections(process.sandbox)
		process.refusals.Save = func(refusal state.Refusal) error { return l.checkout.SaveRefusal(name, refusal) }
	}
	return process, nil
}

func (l launcher) newCallLog() *local.CallLog {
	source := ledger.Source{Origin: l.record.Root, Stack: l.record.Stack, Server: l.address.Name()}
	return local.NewCallLog(l.checkout.Home, source, l.log)
}

func newLauncher(options Options, log io.Writer) launcher {
	return launcher{
		options:  options,
		log:      log,
		checkout: state.Checkout{Home: options.Home, Root: options.Record.Root},
		record:   options.Record,
		address:  addr.Server(options.Server),
		server:   options.Record.Servers[options.Server],
		values: map[stack.Ref]string{
			stack.RefRoot: options.Root, stack.RefProject: cmp.Or(options.Project, options.Root),
		},
	}
}

// prepare verifies the server's files, builds its sandbox and fetches its secrets. It does not start the server.
func (l launcher) prepare(ctx context.Context) (process Process, err error) {
	if err := l.checkBrokering(); err != nil {
		return process, err
	}
	if l.server.Remote != nil {
		process.secrets, err = l.fetchSecrets(ctx)
		if err == nil {
			process.bridge, err = l.newBridge(ctx)
		}
		return process, err
	}
	l, site, block, err := l.adaptForStart()
	if err != nil {
		return process, err
	}
	process.tree, err = l.leaseTree()
	if err != nil {
		return process, err
	}
	l.values[stack.RefBundle] = process.tree.path
	process.Argv, process.searchDirs, err = l.program(process.tree.path)
	if err != nil {
		return process, err
	}
	if err := l.confine(ctx, site, block, &process); err != nil {
		return process, err
	}
	// Secrets are fetched last, so that none is fetched for a server that cannot start.
	process.secrets, err = l.fetchSecrets(ctx)
	if err == nil {
		err = l.completeProcess(&process)
	}
	if process.sandbox != nil {
		process.refusals.Attach(process.sandbox, slices.Concat(process.Argv, process.Env), process.secretParts())
	}
	return process, err
}

// fetchSecrets stores the server's secrets in l.values, and returns the values that must be redacted.
func (l launcher) fetchSecrets(ctx context.Context) (values []string, err error) {
	if l.options.Anonymous {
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

// completeProcess sets the process's arguments, environment and working folder.
func (l launcher) completeProcess(process *Process) (err error) {
	passed := l.passedVariables()
	if err := l.startBroker(process, passed); err != nil {
		return err
	}
	if process.sandbox != nil {
		for _, reason := range process.site.WithholdValues(passed) {
			l.warn("%s %s", l.address, reason)
		}
	}
	args, declared := l.expandAll(l.server.Args), make(map[string]string, len(l.server.Env))
	for name, value := range l.server.Env {
		declared[name] = l.expand(value)
	}
	maps.Copy(declared, passed)
	if err := l.trustBroker(process, declared); err != nil {
		return err
	}
	process.secrets = append(process.secrets, credentialsIn(passed)...)
	switch pkg := l.server.Package; {
	case pkg != nil && pkg.Unpacked:
		return l.useUnpackedImage(process, args, declared)
	// Docker or Podman confines the container, so the sandbox becomes its options and mcpm builds none itself.
	case l.server.RunsUnderEngine():
		image, imageErr := container.EngineImage(l.checkout.Home.Store().Path(pkg.Tree))
		options, optionsErr := l.engineOptions(process.sandbox)
		err = errors.Join(imageErr, optionsErr)
		process.container = l.trackContainer(process.sandbox)
		options = append(options, process.container.options()...)
		args, process.sandbox = container.RunArgs(image, options, sorted.Keys(declared), args), nil
		maps.Copy(declared, pkg.EngineEnv)
	case process.sandbox != nil:
		err = l.exposeProgram(process)
	}
	process.Argv = append(process.Argv, args...)
	process.Dir = l.fromRoot(l.expand(l.server.Cwd))
	if !disk.Exists(process.Dir) {
		return remedy.With(fmt.Errorf("cannot start %s: its folder %s does not exist", l.address, process.Dir),
			"Make it, or correct the server's cwd and run \"mcpm apply\"")
	}
	l.addProjectPrograms(process, declared)
	process.Env = variables.Build(l.inheritedVariables(process), process.searchDirs, declared)
	return err
}

// checkStartable fails if the server is not applied, is switched off, or must not be started through mcpm here.
func (l launcher) checkStartable() error {
	root := l.values[stack.RefRoot]
	_, isSkill := l.record.Skills[l.address.Name()]
	switch _, applied := l.record.Servers[l.address.Name()]; {
	case !applied && isSkill:
		return remedy.With(fmt.Errorf("%s is a skill, and this works only for a server", l.address.Name()),
			"To do without a skill, switch it off in your client, or remove it from the stack")
	case !applied:
		advice := `Run "mcpm apply" there`
		if suggestion := diag.Suggest(l.address.Name(), sorted.Keys(l.record.Servers)); suggestion != "" {
			advice = fmt.Sprintf(`Did you mean %q? If it is new, run "mcpm apply" there`, suggestion)
		}
		return remedy.With(fmt.Errorf("%s has not been applied in %s", l.address, l.record.Root), "%s", advice)
	case l.server.Disabled, l.checkout.SwitchedOff(l.address.Name()):
		return remedy.With(fmt.Errorf("%s is %w in %s", l.address, ErrSwitchedOff, l.record.Root),
			"\"mcpm enable %s/%s\" switches it on", l.record.Stack, l.address.Name())
	case l.server.OnlyInCheckout && l.isInOtherProject():
		return remedy.With(fmt.Errorf("%s is %w outside its own project", l.address, ErrSwitchedOff),
			"Start the client in %s", l.record.Root)
	case l.server.Direct:
		return remedy.With(fmt.Errorf("clients reach %s without mcpm", l.address),
			"Run \"mcpm apply\" in %s to correct their entries", l.record.Root)
	case len(l.server.Command) > 0 && root != l.record.Root:
		return remedy.With(fmt.Errorf(
			"%s is a command, and would run this worktree's files, but it was applied only in %s", l.address,
			l.record.Root),
			"Run \"mcpm apply\" in %s", root)
	}
	return nil
}

// secret returns a secret's value from its source: a placeholder, a variable, a command or the vault.
func (l launcher) secret(ctx context.Context, name string) (string, error) {
	secret, applied := l.record.Secrets[name]
	switch {
	case l.options.Placeholders != nil:
		return l.options.Placeholders.Secrets[name], nil
	case !applied:
		return "", remedy.With(errors.New("it has not been applied"), "Run \"mcpm apply\" in %s", l.record.Root)
	case secret.Env != "":
		if value := os.Getenv(secret.Env); value != "" {
			return value, nil
		}
		return "", remedy.With(fmt.Errorf("%s is not set, or the client does not pass it on", secret.Env),
			"Set it in the client's environment, or drop the secret's \"env\" and use \"mcpm secret set %s\"", name)
	case len(secret.Command) > 0:
		return l.runSecretCommand(ctx, secret)
	}
	value, err := l.vault().Get(ctx, name)
	if errors.Is(err, secrets.ErrNotSet) {
		err = remedy.With(err, "Run \"mcpm secret set %s\" in %s", name, l.record.Root)
	}
	return value, err
}

func (l launcher) vault() secrets.Vault {
	return l.checkout.Vault(l.record.Stack, os.Getenv(secrets.StoreVariable))
}

// programPath returns the path of a program. A bare name is replaced by the path that apply recorded, if any, and a
// relative path is resolved against path.root.
func (l launcher) programPath(name, recorded string) string {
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
