package client

import (
	"context"
	"errors"
	"maps"

	"mcpm/plan/resource"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/sorted"
)

// Observe reads the clients' files, and finds the obstacles that would keep a client from running the desired
// entries.
func (k *Kind) Observe(_ context.Context, o *resource.Observation) (err error) {
	ws := o.Workspace
	files := maps.Clone(o.Observed.Applied.Files)
	maps.Copy(files, o.Desired.Record.Files)
	k.files, err = readFiles(files)
	if err := errors.Join(err, k.observeImported(o)); err != nil {
		return err
	}
	k.owners = FindOwners(ws, sorted.Keys(files)...)
	k.configured = readConfigured(ws, ws.Machine, o.Desired)
	o.Observed.Obstacles = append(o.Observed.Obstacles, findObstacles(ws, o.Desired.Record, k.files)...)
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
