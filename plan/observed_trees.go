package plan

import (
	"context"
	"errors"
	"fmt"

	"mcpm/providers/state"
	"mcpm/providers/store"
	"mcpm/spec/addr"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

func (w *Workspace) treeStatus(
	ctx context.Context, desired state.Record, recheck bool,
) (map[string]store.Status, error) {
	trees := w.Home.Store()
	status := map[string]store.Status{}
	for _, server := range desired.Servers {
		if !server.NeedsTree() {
			continue
		}
		key := server.Package.Tree
		if _, known := status[key]; known {
			continue
		}
		if !recheck {
			status[key] = trees.Status(key)
			continue
		}
		err := trees.Check(key)
		switch _, altered := errors.AsType[*store.AlteredError](err); {
		case err == nil && !w.Supply.Complete(ctx, trees, server):
			status[key] = store.Missing
		case err == nil:
			status[key] = store.Present
		case altered:
			status[key] = store.Altered
		case errors.Is(err, store.ErrMissing):
			status[key] = store.Missing
		default:
			return nil, err
		}
	}
	return status, nil
}

// changedTrees also proves that each new pin describes its files, so that a
// plan never shows one version while the tree holds another.
func (w *Workspace) changedTrees(desired Desired, seen Observed) (map[string]Trees, error) {
	changed := map[string]Trees{}
	for name, pinned := range desired.Pins {
		before := seen.Applied.Servers[name].Package
		if before != nil && before.Pin.Equal(pinned.Pin) {
			continue
		}
		after, err := w.Supply.Packages(pinned)
		if err != nil {
			return nil, damagedLock(name, err)
		}
		trees := Trees{After: after}
		if before != nil {
			trees.Before, _ = w.Supply.Packages(w.installed(before)) // An old tree that is gone only costs the comparison.
		}
		changed[name] = trees
	}
	return changed, nil
}

// installed returns an applied pin with the files that its tree was made from, if the store has them.
func (w *Workspace) installed(pkg *state.Package) lock.Pinned {
	pinned := lock.Pinned{Pin: pkg.Pin}
	if pkg.Tree != "" {
		pinned.Files, _ = w.Home.Store().Files(pkg.Tree)
	}
	return pinned
}

func damagedLock(server string, cause error) error {
	what, _ := remedy.Split(cause)
	return remedy.With(fmt.Errorf("the lock of %s is damaged: %s", addr.Server(server), what),
		"Restore %s and %s from git, or run \"mcpm lock\"; if a newer mcpm wrote it, upgrade", lock.FileName, lock.DirName)
}
