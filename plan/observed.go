package plan

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"mcpm/guard/pins"
	"mcpm/plan/inventory"
	"mcpm/plan/pinning"
	"mcpm/plan/policy"
	"mcpm/providers/disk"
	"mcpm/providers/memo"
	"mcpm/providers/secrets"
	"mcpm/providers/source"
	"mcpm/providers/state"
	"mcpm/providers/store"
	"mcpm/spec/remedy"
)

// Observed is what this machine holds now.
type Observed struct {
	Applied state.Record
	Lock    pinning.Current
	// Files holds each file that is desired or was applied, by resolved path.
	Files map[string]state.ClientFile
	// Claims holds the entries that other checkouts have in those files, by path and name.
	Claims map[string]Claims
	// Configured is what the desired files' clients would start, unless the policy ignores other people's entries.
	Configured inventory.Inventory
	Imported   []Imported
	// Obstacles holds what would keep the desired servers from running, even once they are applied.
	Obstacles []Obstacle
	// Trees holds the status of each desired tree, by key.
	Trees map[string]store.Status
	// Packages lists the old and the new tree of each server whose pin changes.
	Packages map[string]Trees
	// Catalogs holds the applied definitions of each server, unless their file is gone.
	Catalogs catalogs
	// Dossiers holds the evidence about each server that is to be judged.
	Dossiers    map[string]policy.ServerEvidence
	Now         time.Time
	Secrets     map[string]secrets.Store
	Interrupted bool
}

// Trees is the packages of a server before and after; Before is nil if it is not known.
type Trees struct{ Before, After []source.Package }

// observe looks at all that desired or the applied record mentions. With
// recheck it compares each tree with its manifest; without, it takes the word
// of the last check, which is quicker and writes nothing.
func (w *Workspace) observe(
	ctx context.Context, desired Desired, current pinning.Current, selected Selection, recheck bool,
) (Observed, error) {
	applied, err := w.appliedRecord()
	if err != nil {
		return Observed{}, err
	}
	seen := Observed{Applied: applied, Lock: current, Now: w.Supply.Now, Interrupted: w.Checkout.Interrupted()}
	files := maps.Clone(applied.Files)
	maps.Copy(files, desired.Record.Files)

	seen.Claims = w.Claims(keysOf(files))
	seen.Catalogs = w.appliedCatalogs(applied, desired)
	var failures [5]error
	seen.Files, failures[0] = readClientFiles(files)
	seen.Trees, failures[1] = w.treeStatus(ctx, desired.Record, recheck)
	seen.Packages, failures[2] = w.changedTrees(desired, seen)
	seen.Secrets, failures[3] = w.Vault(desired.Record.Stack).List()
	seen.Configured, failures[4] = w.configured(desired), w.observeImported(desired, &seen)
	if err := errors.Join(failures[:]...); err != nil {
		return seen, err
	}
	seen.Obstacles, err = w.obstacles(desired.Record, seen.Files)
	if err != nil || !desired.judges() {
		return seen, err
	}
	running := w.appliedPins(applied, desired.Pins)
	locked := current.Set()
	asked := inquiries(desired, selected, running, locked, running)
	for name, one := range asked {
		// A lock was checked when it was made. So it applies as it stands for the first time, and with --offline.
		if one.arrives && holds(locked, one.pinned.Pin) && (w.Offline || !applied.Applied()) {
			one.arrives = false
			asked[name] = one
		}
	}
	seen.Dossiers, err = w.dossiers(ctx, asked)
	return seen, err
}

// appliedRecord follows the links in the record's paths again, since a file
// may have moved into someone's dotfiles after it was written.
func (w *Workspace) appliedRecord() (state.Record, error) {
	applied, err := w.Checkout.Record()
	if err != nil {
		return state.Record{}, err
	}
	files := make(map[string]state.File, len(applied.Files))
	for path, file := range applied.Files {
		// A repository's files went with it, and are not to be made again.
		if file.InRepo && applied.Abandoned() {
			continue
		}
		resolved, err := w.resolveClientFile(path, file.InRepo)
		if err != nil {
			return state.Record{}, remedy.With(err, "mcpm has entries in that file. Remove the link, then try again")
		}
		maps.Copy(file.Entries, files[resolved].Entries)
		files[resolved] = file
	}
	applied.Files = files
	return applied, nil
}

func (w *Workspace) appliedCatalogs(applied state.Record, desired Desired) catalogs {
	all := catalogs{}
	var read memo.Values[pins.Catalog]
	for name, server := range applied.Servers {
		if server.Tools.Digest == "" {
			continue
		}
		catalog, err := read.Get(server.Tools.Digest, func() (pins.Catalog, error) {
			file, err := w.Home.Tools(server.Tools)
			if err != nil || server.Tools.Digest == desired.Captures[name].Digest {
				return desired.catalogs[name], err
			}
			return pins.ParseCatalog(file)
		})
		if err == nil {
			all[name] = catalog
		}
	}
	return all
}

func readClientFiles(files map[string]state.File) (map[string]state.ClientFile, error) {
	read := make(map[string]state.ClientFile, len(files))
	var failures []error
	for _, path := range slices.Sorted(maps.Keys(files)) {
		snapshot, err := disk.Read(path)
		if err == nil {
			read[path], err = files[path].Parse(snapshot)
		}
		failures = append(failures, err)
	}
	return read, errors.Join(failures...)
}
