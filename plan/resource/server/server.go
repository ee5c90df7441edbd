// Package server implements the kind of resource for server blocks.
//
// It pins each server, works out how the server starts, and plans its installation and the capture of its tools.
// Package client plans the server's entries in the clients' files.
package server

import (
	"mcpm/guard/pins"
	"mcpm/plan/change"
	"mcpm/plan/resource"
	"mcpm/plan/workspace"
	"mcpm/providers/state"
	"mcpm/providers/store"
	"mcpm/spec/addr"
)

// Kind implements [resource.Kind], and every optional interface but [resource.Widener].
type Kind struct {
	// trees maps the store key of each desired dependency tree to its status in the store.
	trees map[string]store.Status
	// packages holds the old and new packages of each server whose pin changes.
	packages map[string]packageLists
	// appliedTools holds the applied tool definitions of each server, unless their file is gone.
	appliedTools map[string]pins.Catalog
}

// List returns the servers in a record.
func (*Kind) List(record state.Record) []resource.Instance {
	var all []resource.Instance
	for name, server := range record.Servers {
		object := ObjectOf(record, name, record.Root)
		all = append(all, resource.Instance{
			Address: addr.Server(name), Object: object, Version: object.Version,
			Uses: resource.Addresses(addr.Secret, server.SecretNames()),
		})
	}
	return all
}

// Needs returns nothing, because the secret, guard and confine kinds select their own resources for a server.
func (*Kind) Needs(addr.Address, resource.Targeting) []addr.Address { return nil }

// Baseline describes the applied server with its sandbox and guard, and its pin and capture in the lock.
func (*Kind) Baseline(c change.Change, observed resource.Observed) string {
	name := c.Address.Name()
	_, sandbox := observed.Applied.ConfineOf(name)
	baseline := change.JSON(resource.Lookup(observed.Applied.Servers, name)) +
		change.JSON(observed.Locked.Pins[name].Pin) + change.JSON(sandbox)
	if guardName, guard := observed.Applied.GuardOf(name); guardName != "" {
		baseline += change.JSON(guard)
	}
	if captured, locked := observed.Locked.Captures[name]; locked {
		baseline += change.JSON(captured.Capture)
	}
	return baseline
}

// NewObject returns an empty [Object].
func (*Kind) NewObject() change.Object { return new(Object) }

// Resume parses the saved plan's tool definitions again.
func (*Kind) Resume(_ *workspace.Workspace, saved *resource.Desired) (err error) {
	// A plan in format 1 has no captures. They must stay nil, so that applying it keeps the captures in the lock.
	if saved.Captures != nil {
		*saved, err = saved.WithCaptures(nil)
	}
	return err
}
