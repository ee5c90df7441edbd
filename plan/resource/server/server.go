// Package server is the kind of resource for server blocks.
//
// It pins each server, works out how it starts, and plans the installs and the captures of tools that it needs. The
// entries that make a server known to clients belong to package client.
package server

import (
	"mcpm/guard/pins"
	"mcpm/plan/change"
	"mcpm/plan/resource"
	"mcpm/providers/state"
	"mcpm/providers/store"
	"mcpm/spec/addr"
)

// Kind implements [resource.Kind] and all its optional interfaces.
type Kind struct {
	// trees holds the state in the store of each desired dependency tree, by its key.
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
		object := ObjectOf(server, record.Root)
		all = append(all, resource.Instance{
			Address: addr.Server(name), Object: object, Version: object.Version,
			Uses: resource.Addresses(addr.Secret, server.SecretNames()),
		})
	}
	return all
}

// Needs returns nothing. The kinds that a server depends on add themselves.
func (*Kind) Needs(addr.Address, resource.Targeting) []addr.Address { return nil }

// Baseline covers the applied server with its sandbox and guard, and its pin and capture in the lock.
func (*Kind) Baseline(c change.Change, seen resource.Observed) string {
	name := c.Address.Name()
	_, sandbox := seen.Applied.ConfineOf(name)
	baseline := change.JSON(resource.Lookup(seen.Applied.Servers, name)) + change.JSON(seen.Locked.Pins[name].Pin) +
		change.JSON(sandbox)
	if guardName, guard := seen.Applied.GuardOf(name); guardName != "" {
		baseline += change.JSON(guard)
	}
	if captured, locked := seen.Locked.Captures[name]; locked {
		baseline += change.JSON(captured.Capture)
	}
	return baseline
}

// NewObject returns an empty [Object].
func (*Kind) NewObject() change.Object { return new(Object) }
