package launch

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/guard/behaviour/ledger"
	"mcpm/guard/local"
	"mcpm/guard/pins"
	"mcpm/providers/state"
	"mcpm/providers/variables"
	"mcpm/spec/guarding"
	"mcpm/spec/printable"
	"mcpm/spec/remedy"
)

// Standalone is a command that runs behind a guard without being declared in a stack.
type Standalone struct {
	Argv []string
	// Name, if set, is the name under which the server's definitions stay pinned between sessions.
	Name string
	Mode guarding.Mode
	// Getmcpm is set if getmcpm, a different tool with the same command name, wrote the client's entry.
	Getmcpm *GetmcpmEntry
}

// GetmcpmEntry holds the options that getmcpm writes into a client entry when it wraps a server.
type GetmcpmEntry struct {
	// DeclaredEnv names the variables that the entry itself sets.
	DeclaredEnv []string
	// Hash is getmcpm's digest of the entry, as computed by entryHash.
	Hash string
	// Confined is true if the entry asks for getmcpm's own sandbox.
	Confined bool
}

const migrationAdvice = `Run "mcpm import" in your project and then "mcpm apply", which replaces this entry`

// Prepare makes the command ready to start behind a guard with the default rules.
func (s Standalone) Prepare(home state.Home, log io.Writer) (process Process, err error) {
	name := cmp.Or(s.Name, filepath.Base(s.Argv[0]))
	process = Process{Argv: slices.Clone(s.Argv), Env: os.Environ()}
	if s.Getmcpm != nil {
		process.Env, err = s.Getmcpm.environment(name, s.Argv, log)
		if err != nil {
			return Process{}, err
		}
	}
	process.Argv[0], err = exec.LookPath(s.Argv[0])
	if err != nil {
		return Process{}, remedy.With(fmt.Errorf("cannot start %s: %w", name, err),
			"Install that program, or give its whole path")
	}
	process.secrets = findCredentials(s.Argv, process.Env)

	checker := &pins.Checker{Advice: "The user can restart the server to accept the change."}
	if s.Name != "" {
		checker.Store = local.PinFile(home.StandalonePinsPath(s.Name))
		checker.Advice = fmt.Sprintf("In a terminal, mcpm guard accept %q shows the user what changed, and asks.", s.Name)
	}
	process.calls = local.NewCallLog(home, ledger.Source{Server: name}, log)
	process.calls.AddSecrets(process.secrets)
	builder := guardBuilder{home: home, calls: process.calls, log: log}
	process.config, err = builder.build(guarding.Settings{Mode: s.Mode}, process.secrets, checker)
	process.config.BaseDirs = process.baseDirs()
	return process, err
}

// environment returns the server's environment. It fails if the entry relies on getmcpm's sandbox or keychain.
func (e GetmcpmEntry) environment(name string, argv []string, log io.Writer) ([]string, error) {
	if e.Confined {
		return nil, remedy.With(fmt.Errorf(
			"the entry of %s relies on getmcpm's sandbox, which this mcpm cannot read, and is not run without one", name),
			"%s; give the server a confine block first", migrationAdvice)
	}
	for _, variable := range os.Environ() {
		if key, value, _ := strings.Cut(variable, "="); strings.HasPrefix(value, "mcpm:keychain:") {
			return nil, remedy.With(
				fmt.Errorf("the entry of %s takes %s from getmcpm's keychain, which this mcpm cannot read", name, key),
				"%s, and store the value with \"mcpm secret set\"", migrationAdvice)
		}
	}
	declared := map[string]string{}
	for _, key := range e.DeclaredEnv {
		if value, set := os.LookupEnv(key); set {
			declared[key] = value
		}
	}
	if e.Hash != "" && !strings.EqualFold(e.Hash, entryHash(argv, e.DeclaredEnv)) {
		fmt.Fprintln(log, printable.Line("mcpm: the entry of "+name+" was edited after getmcpm wrapped it"))
	}
	return variables.Build(variables.Base(), nil, declared), nil
}

// entryHash computes the digest of a command and the names of its variables, in the same way as getmcpm.
func entryHash(argv, keys []string) string {
	lines := []string{"cmd:" + argv[0], fmt.Sprint("args:", len(argv)-1)}
	for i, arg := range argv[1:] {
		lines = append(lines, fmt.Sprintf("arg%d:%s", i, arg))
	}
	lines = append(lines, fmt.Sprint("env:", len(keys)))
	for _, key := range slices.Sorted(slices.Values(keys)) {
		lines = append(lines, "envkey:"+key)
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(lines, "\n"))))
}
