package workspace

import (
	"fmt"
	"path/filepath"
	"sync"

	"mcpm/guard/confine"
	"mcpm/plan/supply"
	"mcpm/providers/disk"
	"mcpm/providers/repo"
	"mcpm/providers/state"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// At returns the workspace whose root is dir, which must have its symlinks resolved.
func (h Host) At(dir string) *Workspace {
	personalRoot, err := h.personalRoot()
	isPersonal, enclosing := err == nil && dir == personalRoot, repo.Enclosing(dir)
	enclosing.IsUsersOwn = isPersonal
	return &Workspace{
		Personal:       isPersonal,
		Host:           h,
		Checkout:       state.Checkout{Home: h.Home, Root: dir},
		Repo:           enclosing,
		Sources:        supply.New(h.Home.CacheDir(), h.Offline),
		SandboxSupport: sync.OnceValue(confine.Probe),
	}
}

// Find returns the workspace of the nearest stack at or above dir. A folder whose stack file is gone still counts
// while it has an applied record, so that its entries can be destroyed.
func (h Host) Find(dir string) (*Workspace, error) {
	const forRollback = false
	return h.find(dir, forRollback)
}

// FindForRollback is like [Host.Find], but also accepts a folder that has only a rollback journal. "mcpm doctor
// --fix" leaves such a folder if there is no stack.
func (h Host) FindForRollback(dir string) (*Workspace, error) {
	const forRollback = true
	return h.find(dir, forRollback)
}

func (h Host) find(dir string, forRollback bool) (*Workspace, error) {
	for root := range disk.SelfAndParents(dir) {
		checkout := state.Checkout{Home: h.Home, Root: root}
		if disk.Exists(filepath.Join(root, stack.FileName)) || disk.Exists(checkout.RecordPath()) ||
			forRollback && disk.Exists(checkout.UndoPath()) {
			return h.At(root), nil
		}
	}
	return nil, remedy.With(fmt.Errorf("there is no %s in %s or above it", stack.FileName, dir),
		"Run \"mcpm init\" to make one, or name its folder with -C. For your personal stack, add -g")
}

// FindOrRepo is for the commands that need no stack. It returns the workspace of the nearest stack, or else of the
// repository that holds dir.
func (h Host) FindOrRepo(dir string) *Workspace {
	checkout := repo.Enclosing(dir)
	// A stack above the repository belongs to another project.
	if w, err := h.Find(dir); err == nil && w.HasStack() && (!checkout.Git || w.Repo.Top == checkout.Top) {
		return w
	}
	return h.At(checkout.Top)
}

// ForDeletedCheckout returns the workspace of a checkout that has been moved or deleted.
func (h Host) ForDeletedCheckout(root string) (*Workspace, error) {
	root, err := disk.Resolve(root)
	if err != nil {
		return nil, err
	}
	if disk.Exists(root) {
		return nil, remedy.With(fmt.Errorf("%s is still there", root), "Run the command in that folder, without --gone")
	}
	return h.At(root), nil
}
