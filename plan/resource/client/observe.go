package client

import (
	"context"
	"errors"
	"maps"

	"mcpm/plan/resource"
	"mcpm/plan/workspace"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
)

// Observe reads the clients' files, and finds the obstacles that would keep a client from running the desired
// entries.
func (k *Kind) Observe(_ context.Context, o *resource.Observation) (err error) {
	ws := o.Workspace
	o.Observed.Applied.Files, err = resolveApplied(ws, o.Observed.Applied)
	if err != nil {
		return err
	}
	files := maps.Clone(o.Observed.Applied.Files)
	maps.Copy(files, o.Desired.Record.Files)
	k.files, err = readFiles(files)
	if err := errors.Join(err, k.observeImported(o)); err != nil {
		return err
	}
	k.owners = FindOwners(ws, sorted.Keys(files)...)
	k.configured = readConfigured(ws, ws.Machine, o.Desired)
	settings := plannedSettings(o, k.files)
	k.stopped, k.pluginFindings = findStoppedServers(o, settings), checkPlugins(o)
	k.stillOn = findStillOn(o.Desired, settings)
	o.Observed.Obstacles = append(o.Observed.Obstacles, findObstacles(ws, o.Desired.Record, k.files, settings)...)
	return nil
}

func readFiles(files map[string]state.File) (map[string]state.ClientFile, error) {
	read := make(map[string]state.ClientFile, len(files))
	var failures []error
	for _, path := range sorted.Keys(files) {
		snapshot, err := disk.Read(path)
		if err == nil {
			read[path], err = files[path].Parse(snapshot)
		}
		failures = append(failures, err)
	}
	return read, errors.Join(failures...)
}

// resolveApplied returns the applied files with the symlinks in their paths resolved again, since the user may have
// replaced a file with a symlink into a dotfiles folder.
func resolveApplied(ws *workspace.Workspace, applied state.Record) (map[string]state.File, error) {
	files := make(map[string]state.File, len(applied.Files))
	for path, file := range applied.Files {
		// The files inside a deleted checkout are gone with it, and must not be created again.
		if file.InRepo && applied.Abandoned() {
			continue
		}
		resolved, err := ws.ResolveFile(path, file.InRepo)
		if err != nil {
			return nil, remedy.With(err, "mcpm has entries in that file. Remove the link, then try again")
		}
		maps.Copy(file.Entries, files[resolved].Entries)
		files[resolved] = file
	}
	return files, nil
}

// Resume refuses a saved plan if the path of one of its files now resolves to another file.
func (*Kind) Resume(ws *workspace.Workspace, saved *resource.Desired) error {
	for path, file := range saved.Record.Files {
		if resolved, err := ws.ResolveFile(path, file.InRepo); err != nil || resolved != path {
			return resource.StaleError(path)
		}
	}
	return nil
}
