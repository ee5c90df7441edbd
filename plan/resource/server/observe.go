package server

import (
	"context"
	"errors"

	"mcpm/guard/pins"
	"mcpm/plan/pinning"
	"mcpm/plan/resource"
	"mcpm/plan/workspace"
	"mcpm/providers/memo"
	"mcpm/providers/state"
	"mcpm/providers/store"
	"mcpm/spec/addr"
	"mcpm/spec/lock"
	"mcpm/spec/sorted"
)

// Observe reads the store and the record of failed starts, and gathers the evidence that the policy needs.
func (k *Kind) Observe(ctx context.Context, o *resource.Observation) error {
	ws, applied := o.Workspace, o.Observed.Applied
	var storeErr, lockErr error
	running := appliedPins(ws, applied, o.Desired.Pins)
	k.appliedTools = readAppliedTools(ws, applied, o.Desired)
	k.trees, storeErr = treeStatus(ctx, ws, o.Desired.Record, o.RecheckFiles)
	k.packages, lockErr = changedPackages(ws, running, o.Desired.Pins)
	if err := errors.Join(storeErr, lockErr); err != nil {
		return err
	}
	for _, name := range sorted.Keys(o.Desired.Record.Servers) {
		failed, err := ws.Checkout.FailedStart(name)
		if err != nil {
			return err
		}
		if failed.Cause != "" && !o.Desired.Record.Servers[name].Disabled {
			o.Observed.Obstacles = append(o.Observed.Obstacles, failedStartObstacle(addr.Server(name), failed))
		}
	}
	if !o.Desired.ChecksPolicy() {
		return nil
	}
	locked := o.Observed.Locked.Pins
	replaced := []pinning.Set{locked, running}
	requests := NewEvidenceRequests(o.Desired, o.Selected, running, replaced...)
	for _, request := range requests {
		// Locked pins were checked when they were locked, so a checkout's first apply and --offline may skip the
		// checks.
		if request.isNewPin && hasPin(locked, request.pinned.Pin) && (ws.Offline || !applied.Applied()) {
			request.isNewPin = false
		}
	}
	var err error
	o.Observed.Evidence, err = requests.Gather(ctx, ws)
	return err
}

// appliedPins returns the pins that run on this machine, with their files.
func appliedPins(ws *workspace.Workspace, applied state.Record, desired pinning.Set) pinning.Set {
	running := pinning.Set{}
	for name, server := range applied.Servers {
		switch pkg := server.Package; {
		case pkg == nil:
		case pkg.Pin.Equal(desired[name].Pin):
			running[name] = desired[name]
		default:
			running[name] = InstalledPin(ws, pkg)
		}
	}
	return running
}

// InstalledPin returns an applied pin with the lock files that its tree was made from, if the store still has them.
func InstalledPin(ws *workspace.Workspace, pkg *state.Package) lock.Pinned {
	pinned := lock.Pinned{Pin: pkg.Pin}
	if pkg.Tree != "" {
		pinned.Files, _ = ws.Home.Store().Files(pkg.Tree)
	}
	return pinned
}

// readAppliedTools returns the tool definitions that each server was applied with. It leaves out a server whose copy of
// them in mcpm's home is missing or damaged.
func readAppliedTools(ws *workspace.Workspace, applied state.Record, desired resource.Desired) map[string]pins.Catalog {
	all := map[string]pins.Catalog{}
	var read memo.Values[pins.Catalog]
	for name, server := range applied.Servers {
		if server.Tools.Digest == "" {
			continue
		}
		catalog, err := read.Get(server.Tools.Digest, func() (pins.Catalog, error) {
			file, err := ws.Home.Tools(server.Tools)
			if err != nil || server.Tools.Digest == desired.Captures[name].Digest {
				return desired.Catalogs[name], err
			}
			return pins.ParseCatalog(file)
		})
		if err == nil {
			all[name] = catalog
		}
	}
	return all
}

// treeStatus returns the status of each desired tree in the store, by its key. With recheck, it checks the installed
// files and the container engine's images, rather than relying on the last check.
func treeStatus(
	ctx context.Context, ws *workspace.Workspace, desired state.Record, recheck bool,
) (map[string]store.Status, error) {
	trees := ws.Home.Store()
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
		_, altered := errors.AsType[*store.AlteredError](err)
		switch {
		case err == nil && !ws.Sources.ImagePresent(ctx, trees, server):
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
