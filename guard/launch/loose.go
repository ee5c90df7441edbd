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
	"mcpm/spec/credential"
	"mcpm/spec/guarding"
	"mcpm/spec/printable"
	"mcpm/spec/remedy"
)

// Loose is a command to be guarded without a stack.
type Loose struct {
	Argv []string
	// Name, if set, has the server's definitions pinned from one session to the next.
	Name string
	Mode guarding.Mode
	// Wrapped is set for an entry that getmcpm wrote.
	Wrapped *Wrapped
}

// Wrapped is what getmcpm says of the entry that it wrapped.
type Wrapped struct {
	// DeclaredEnv names the entry's own variables.
	DeclaredEnv []string
	Hash        string
	Confined    bool
}

const migrate = `Run "mcpm import" in your project and then "mcpm apply", which replaces this entry`

// Prepare makes the command ready to start behind a guard with the usual rules.
func (l Loose) Prepare(home state.Home, log io.Writer) (process Process, err error) {
	name := cmp.Or(l.Name, filepath.Base(l.Argv[0]))
	process = Process{Argv: slices.Clone(l.Argv), Env: os.Environ()}
	if l.Wrapped != nil {
		process.Env, err = l.Wrapped.unwrap(name, l.Argv, log)
		if err != nil {
			return Process{}, err
		}
	}
	process.Argv[0], err = exec.LookPath(l.Argv[0])
	if err != nil {
		return Process{}, remedy.With(fmt.Errorf("cannot start %s: %w", name, err),
			"Install that program, or give its whole path")
	}
	for _, variable := range process.Env {
		key, value, _ := strings.Cut(variable, "=")
		process.secrets = append(process.secrets, credential.In(key, value))
	}
	for i := range l.Argv {
		process.secrets = append(process.secrets, credential.InArgument(l.Argv, i))
	}
	process.secrets = slices.DeleteFunc(process.secrets, func(secret string) bool { return secret == "" })

	pinned := &pins.Checker{Advice: "The user can restart the server to accept the change."}
	if l.Name != "" {
		pinned.Store = local.Memory(home.LoosePinsPath(l.Name))
		pinned.Advice = fmt.Sprintf("In a terminal, mcpm guard accept %q shows the user what changed, and asks.", l.Name)
	}
	process.book = newBook(home, ledger.Source{Server: name}, process.secrets, log)
	process.guard, err = post{home: home, book: process.book, log: log}.man(guarding.Settings{Mode: l.Mode},
		process.secrets, pinned)
	process.guard.Place = process.place()
	return process, err
}

// unwrap returns the server's environment, unless the entry counts on what only getmcpm has.
func (w Wrapped) unwrap(name string, argv []string, log io.Writer) ([]string, error) {
	if w.Confined {
		return nil, remedy.With(fmt.Errorf(
			"the entry of %s relies on getmcpm's sandbox, which this mcpm cannot read, and is not run without one", name),
			"%s; give the server a confine block first", migrate)
	}
	for _, variable := range os.Environ() {
		if key, value, _ := strings.Cut(variable, "="); strings.HasPrefix(value, "mcpm:keychain:") {
			return nil, remedy.With(
				fmt.Errorf("the entry of %s takes %s from getmcpm's keychain, which this mcpm cannot read", name, key),
				"%s, and store the value with \"mcpm secret set\"", migrate)
		}
	}
	declared := map[string]string{}
	for _, key := range w.DeclaredEnv {
		if value, set := os.LookupEnv(key); set {
			declared[key] = value
		}
	}
	if w.Hash != "" && !strings.EqualFold(w.Hash, entryHash(argv, w.DeclaredEnv)) {
		fmt.Fprintln(log, printable.Line("mcpm: the entry of "+name+" was edited after getmcpm wrapped it"))
	}
	return environment(baseEnvironment(), nil, declared), nil
}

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
