package plan

import (
	"errors"
	"fmt"
	"strings"

	"mcpm/plan/pinning"
	"mcpm/providers/source"
	"mcpm/providers/state"
	"mcpm/providers/store"
	"mcpm/spec/addr"
	"mcpm/spec/lock"
)

func (w *Workspace) treeStatus(desired state.Record, recheck bool) (map[string]store.Status, error) {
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
		after, err := w.packages(pinned)
		if err != nil {
			return nil, fmt.Errorf("the lock of %s is damaged: %w\nRestore %s and %s from git, or run \"mcpm lock\"", addr.Server(name), err, lock.FileName, lock.DirName)
		}
		trees := Trees{After: after}
		if before != nil {
			// An old tree that is gone only costs the plan its comparison.
			files, _ := w.Home.Store().Files(before.Tree)
			trees.Before, _ = w.packages(pinning.Pinned{Pin: before.Pin, Files: files})
		}
		changed[name] = trees
	}
	return changed, nil
}

// SourceOf returns the kind of source that made a pin.
func (w *Workspace) SourceOf(pin lock.Pin) (source.Source, error) {
	kind, _, _ := strings.Cut(pin.Source, ":")
	if found, ok := w.Sources[kind]; ok {
		return found, nil
	}
	return nil, fmt.Errorf("this mcpm does not know sources like %q\nUpgrade mcpm", pin.Source)
}

func (w *Workspace) packages(pinned pinning.Pinned) ([]source.Package, error) {
	kind, err := w.SourceOf(pinned.Pin)
	if err != nil {
		return nil, err
	}
	return kind.Packages(pinned.Pin, pinned.Files)
}
