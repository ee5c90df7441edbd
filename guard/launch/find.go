package launch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/providers/disk"
	"mcpm/providers/repo"
	"mcpm/providers/state"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// finder looks for the applied record of a stack. An empty stackName matches any stack.
type finder struct {
	home      state.Home
	stackName string
	dir       string
	// server is the server that is wanted, if any. It chooses among several checkouts.
	server string
	// worktreeRoot is the root of the repository that contains dir, and mainRoot is the root of its main checkout.
	// Both are set only if dir is in a linked git worktree.
	worktreeRoot, mainRoot string
}

var errNotApplied = errors.New("has not been applied on this machine")

func newFinder(home state.Home, dir, stackName string) finder {
	f := finder{home: home, stackName: stackName, dir: dir}
	repository := repo.Enclosing(dir)
	if main, linked := repository.MainCheckout(); linked {
		f.worktreeRoot, f.mainRoot = repository.Top, main
	}
	return f
}

// Locate returns the folder of the stack, and the name of the applied server, that a target refers to.
func Locate(home state.Home, dir, target string) (root, server string, err error) {
	l, err := findApplied(home, dir, target, io.Discard)
	if _, applied := l.record.Servers[l.address.Name()]; err == nil && !applied {
		err = l.checkStartable()
	}
	return l.record.Root, l.address.Name(), err
}

// findRecord returns the record that applies in dir, and the folder that path.root stands for.
func findRecord(home state.Home, dir, stackName, server string) (state.Record, string, error) {
	f := newFinder(home, dir, stackName)
	f.server = server
	record, err := f.nearest()
	if err == nil && !record.Applied() {
		record, err = f.byName()
	}
	// The personal stack's servers are found from every folder, also inside a stack that has the same name.
	if _, found := record.Servers[server]; !found && (stackName != "" || !errors.Is(err, errNotApplied)) {
		personal := home.PersonalRecord()
		if _, found := personal.Servers[server]; found && (stackName == "" || stackName == personal.Stack) {
			return personal, personal.Root, nil
		}
	}
	if err != nil {
		return state.Record{}, "", err
	}
	// A linked worktree that uses the main checkout's record gets its own matching folder as path.root.
	_, appliedInWorktree := disk.Within(f.worktreeRoot, record.Root)
	if f.mainRoot != "" && !appliedInWorktree && !record.Personal {
		if relative, inMainCheckout := disk.Within(f.mainRoot, record.Root); inMainCheckout {
			return record, filepath.Join(f.worktreeRoot, relative), nil
		}
	}
	return record, record.Root, nil
}

// projectOf returns the value of path.project when a client starts mcpm in dir.
func projectOf(dir, root string, isPersonal bool) string {
	home, _ := os.UserHomeDir() // If the home folder is unknown, the comparisons below are false.
	// Cursor starts a user's servers in the home folder, and names the open project in this variable.
	workspace, _, _ := strings.Cut(os.Getenv("WORKSPACE_FOLDER_PATHS"), ",")
	if resolved, err := disk.Resolve(workspace); err == nil && filepath.IsAbs(workspace) && disk.SameFile(dir, home) {
		dir = resolved
	}
	// A dotfiles repository in the home folder contains projects, but is not a project itself.
	current := repo.Enclosing(dir)
	if !isPersonal && current.Git && current.Top == repo.Enclosing(root).Top && !disk.SameFile(current.Top, home) {
		return root
	}
	return dir
}

// nearest searches dir and each folder above it. In a linked worktree, it tries the matching folder of the main
// checkout after each one.
func (f finder) nearest() (state.Record, error) {
	for dir := range disk.SelfAndParents(f.dir) {
		roots := []string{dir}
		if relative, inside := disk.Within(f.worktreeRoot, dir); f.mainRoot != "" && inside {
			roots = append(roots, filepath.Join(f.mainRoot, relative))
		}
		for _, root := range roots {
			record, err := state.Checkout{Home: f.home, Root: root}.Record()
			if err != nil || record.Applied() && (f.stackName == "" || record.Stack == f.stackName) {
				return record, err
			}
		}
		// Stop at a stack that was never applied. Another checkout's record would give the server that checkout's files
		// and secrets.
		if f.hasStackFile(dir) {
			return state.Record{}, remedy.With(fmt.Errorf("the stack in %s %w", dir, errNotApplied),
				"Run \"mcpm apply\" there")
		}
	}
	return state.Record{}, nil
}

// hasStackFile reports whether dir has a stack file, with the name that is being looked for if there is one.
func (f finder) hasStackFile(dir string) bool {
	file, err := disk.Read(filepath.Join(dir, stack.FileName))
	return err == nil && file.Exists && (f.stackName == "" || stack.NameOf(file.Data) == f.stackName)
}

// byName finds the record by the stack's name alone, for clients that start servers outside any checkout.
func (f finder) byName() (state.Record, error) {
	if f.stackName == "" {
		return state.Record{}, remedy.With(errors.New("no stack has been applied in this folder or above it"),
			"Run \"mcpm apply\", or \"mcpm -g apply\" for your personal stack. "+
				"Or name a stack, as in \"mcpm run STACK/SERVER\"")
	}
	records, err := f.home.Records("")
	named := slices.DeleteFunc(records, func(record state.Record) bool { return record.Stack != f.stackName })
	records = slices.DeleteFunc(slices.Clone(named), state.Record.Abandoned)
	// Among several checkouts, prefer those in the current repository, and then those where the server is switched on.
	records = narrow(records, func(record state.Record) bool {
		top := repo.Enclosing(record.Root).Top
		return top == repo.Enclosing(f.dir).Top || top == f.mainRoot
	})
	records = narrow(records, func(record state.Record) bool {
		return !state.Checkout{Home: f.home, Root: record.Root}.SwitchedOff(f.server)
	})
	switch {
	case len(records) == 0 && err != nil:
		return state.Record{}, err
	case len(records) == 0 && len(named) > 0:
		return state.Record{}, remedy.With(
			fmt.Errorf("the stack %q was applied from %s, which is gone", f.stackName, named[0].Root),
			"Run \"mcpm apply\" where it is now, or \"mcpm destroy --gone %s\" to remove its entries", named[0].Root)
	case len(records) == 0:
		return state.Record{}, remedy.With(
			fmt.Errorf("the stack %q has not been applied on this machine (mcpm's home is %s)", f.stackName, f.home),
			"Run \"mcpm apply\" in its checkout")
	case len(records) == 1:
		return records[0], nil
	}
	var roots []string
	for _, record := range records {
		roots = append(roots, record.Root)
	}
	slices.Sort(roots)
	return state.Record{}, remedy.With(
		fmt.Errorf("the stack %q is applied in several checkouts: %s", f.stackName, strings.Join(roots, ", ")),
		"Start the client inside one of them. Or, in the others, run \"mcpm disable %s\" or \"mcpm destroy\"", f.server)
}

// narrow returns the records that are preferred, or all if none is.
func narrow(records []state.Record, isPreferred func(state.Record) bool) []state.Record {
	if len(records) < 2 {
		return records
	}
	preferred := slices.DeleteFunc(slices.Clone(records), func(record state.Record) bool { return !isPreferred(record) })
	if len(preferred) == 0 {
		return records
	}
	return preferred
}
