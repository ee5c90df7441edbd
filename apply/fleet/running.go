package fleet

import (
	"strings"

	"mcpm/plan/pinning"
	"mcpm/plan/resource/server"
	"mcpm/plan/workspace"
	"mcpm/providers/source"
	"mcpm/providers/state"
	"mcpm/spec/lock"
	"mcpm/spec/sorted"
)

// enabledServer is a server that clients can start on this machine.
type enabledServer struct {
	Name string
	// Kind is the kind of the server's source, such as "npm", or else "command" or "url".
	Kind string
	// Package is the server's own package, if it has one.
	Package source.Package
	// Tree lists the package and its dependencies. It is nil if neither the store nor the lock has the applied
	// version.
	Tree []source.Package
}

// enabledServers lists the enabled servers in an applied record, even if the stack or the lock has changed since.
func enabledServers(ws *workspace.Workspace, record state.Record) []enabledServer {
	var running []enabledServer
	for _, name := range sorted.Keys(record.Servers) {
		switch recorded := record.Servers[name]; {
		case recorded.Disabled:
		case recorded.Remote != nil:
			running = append(running, enabledServer{Name: name, Kind: "url"})
		case recorded.Package == nil:
			running = append(running, enabledServer{Name: name, Kind: "command"})
		default:
			kind, packageName, _ := strings.Cut(recorded.Package.Pin.Source, ":")
			running = append(running, enabledServer{
				name, kind, source.Package{Name: packageName, Version: recorded.Package.Pin.Version},
				appliedTree(ws, name, recorded.Package),
			})
		}
	}
	return running
}

// appliedTree lists the packages of an applied server, from the store or else from the lock. It returns nil if neither
// has them.
func appliedTree(ws *workspace.Workspace, name string, pkg *state.Package) []source.Package {
	if tree, err := ws.Sources.Packages(server.InstalledPin(ws, pkg)); err == nil {
		return tree
	}
	// Fall back on the lock, because a server that clients start directly has no tree in the store.
	pinned := lock.Pinned{Pin: pkg.Pin}
	const repair = false
	if current, err := pinning.Read(ws.Repo, ws.Root(), repair); err == nil && current.HasPin(name, pkg.Pin) {
		pinned = current.Set()[name]
	}
	tree, _ := ws.Sources.Packages(pinned)
	return tree
}
