// Package plan works out what must change for this machine to match a stack.
//
// It compares three things: what the stack and lock call for ([Desired]), what
// was last applied, and what is there now (both in [Observed]). [Diff] is a
// pure function from those to a [Changeset], from which text and JSON are drawn
// and which package apply carries out.
//
// Planning writes nothing but its cache, and runs no server and no secret command.
package plan

import (
	"fmt"
	"path/filepath"
	"sync"

	"mcpm/guard/confine"
	"mcpm/plan/pinning"
	"mcpm/plan/supply"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/repo"
	"mcpm/providers/state"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// Host is the machine that mcpm runs on.
type Host struct {
	Machine clients.Machine
	Home    state.Home
	// Executable is mcpm's absolute path as the user knows it, with links unresolved.
	Executable string
	// Offline forbids the network.
	Offline bool
	Track   pinning.Tracker
}

// Workspace is one checkout on one machine.
type Workspace struct {
	Host
	Checkout state.Checkout
	Repo     repo.Repo
	Supply   *supply.Sources
	// support finds out, once, how this machine can confine.
	support func() confine.Support
}

// At returns the workspace whose root is dir, a resolved path.
func (h Host) At(dir string) *Workspace {
	return &Workspace{
		Host:     h,
		Checkout: state.Checkout{Home: h.Home, Root: dir},
		Repo:     repo.Enclosing(dir),
		support:  sync.OnceValue(confine.Probe),
		Supply:   supply.New(h.Home.CacheDir(), h.Offline),
	}
}

// Find returns the workspace of the nearest stack at or above dir, a resolved
// path. A folder whose stack file is gone still counts while it has a record,
// so that what was applied there can be destroyed.
func (h Host) Find(dir string) (*Workspace, error) { return h.find(dir, false) }

// FindToUndo is [Host.Find] where a folder also counts if it has something to roll back, as after a repair.
func (h Host) FindToUndo(dir string) (*Workspace, error) { return h.find(dir, true) }

func (h Host) find(dir string, undoing bool) (*Workspace, error) {
	for root := range disk.Upward(dir) {
		checkout := state.Checkout{Home: h.Home, Root: root}
		if disk.Exists(filepath.Join(root, stack.FileName)) || disk.Exists(checkout.RecordPath()) ||
			undoing && disk.Exists(checkout.UndoPath()) {
			return h.At(root), nil
		}
	}
	return nil, remedy.With(fmt.Errorf("there is no %s in %s or above it", stack.FileName, dir),
		"Run \"mcpm init\" to make one, or name its folder with -C")
}

// Gone returns the workspace of a checkout that has been moved or deleted.
func (h Host) Gone(root string) (*Workspace, error) {
	root, err := disk.Resolve(root)
	if err != nil {
		return nil, err
	}
	if disk.Exists(root) {
		return nil, remedy.With(fmt.Errorf("%s is still there", root), "Run the command in that folder, without --gone")
	}
	return h.At(root), nil
}

// Root is the folder of the stack.
func (w *Workspace) Root() string { return w.Checkout.Root }
