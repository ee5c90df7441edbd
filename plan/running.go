package plan

import (
	"strings"

	"mcpm/plan/pinning"
	"mcpm/providers/source"
	"mcpm/providers/state"
	"mcpm/spec/lock"
)

// Running is a server that clients can start on this machine.
type Running struct {
	Name string
	// Kind is that of its source, or "command" or "url".
	Kind string
	// Top is zero unless it is a package.
	Top source.Package
	// Tree is all its packages; nil if neither the store nor the lock has the applied ones.
	Tree []source.Package
}

// Running lists what a record of this checkout starts, whatever the stack and the lock say now.
func (w *Workspace) Running(record state.Record) []Running {
	var all []Running
	for _, name := range keysOf(record.Servers) {
		switch server := record.Servers[name]; {
		case server.Disabled:
		case server.Remote != nil:
			all = append(all, Running{Name: name, Kind: "url"})
		case server.Package == nil:
			all = append(all, Running{Name: name, Kind: "command"})
		default:
			kind, top, _ := strings.Cut(server.Package.Pin.Source, ":")
			all = append(all, Running{
				name, kind, source.Package{Name: top, Version: server.Package.Pin.Version},
				w.appliedTree(name, server.Package),
			})
		}
	}
	return all
}

func (w *Workspace) appliedTree(server string, pkg *state.Package) []source.Package {
	if tree, err := w.Supply.Packages(w.installed(pkg)); err == nil {
		return tree
	}
	// A server that clients start directly has no tree in the store.
	pinned := lock.Pinned{Pin: pkg.Pin}
	if current, err := pinning.Read(w.Repo, w.Root(), false); err == nil && current.Holds(server, pkg.Pin) {
		pinned = current.Set()[server]
	}
	tree, _ := w.Supply.Packages(pinned)
	return tree
}
