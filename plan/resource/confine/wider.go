package confine

import (
	"runtime"
	"slices"

	"mcpm/guard/confine"
	"mcpm/guard/grants"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/host"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// Wider lists the access that the named sandbox's old and new servers gain from a change.
func (*Kind) Wider(before, after state.Record, name string) []string {
	var widenings []string
	root, hidden := after.Root, slices.Concat(before.HiddenPaths, after.HiddenPaths)
	for _, server := range sorted.Union(before.Confines[name].Servers, after.Confines[name].Servers) {
		_, stillExists := after.Servers[server]
		oldName, oldBlock := before.ConfineOf(server)
		newName, newBlock := after.ConfineOf(server)
		// A socket's service acts outside the sandbox, so the grant stands out even on a server's first sandbox.
		for _, socket := range targets(newObject(newBlock, root).Sockets) {
			if newName == name && !slices.Contains(targets(newObject(oldBlock, root).Sockets), socket) {
				widenings = append(widenings, "connects to the socket "+socket)
			}
		}
		switch {
		case oldName == "" || !stillExists:
		case newName == "":
			widenings = append(widenings, addr.Server(server).String()+" is no longer confined")
		case newName == name:
			widenings = append(widenings, newObject(newBlock, root).widerThan(newObject(oldBlock, root), hidden)...)
		}
	}
	return sorted.Union(widenings)
}

// widerThan lists the paths and hosts that this sandbox allows and the old one did not. hidden lists the paths with
// credentials, which a grant of a folder above them does not allow.
func (o *Object) widerThan(old *Object, hidden []string) []string {
	widenings := slices.Concat(
		o.newReads(old, hidden),
		newPaths("writes ", targets(o.Write), targets(old.Write), hidden),
	)
	for _, pattern := range o.Network {
		// A wildcard never allows a private address, so listing such an address is wider even if "*" was allowed.
		allowed := slices.ContainsFunc(old.Network, func(oldPattern host.Pattern) bool {
			return oldPattern.Covers(pattern) && (!oldPattern.Wildcard() || !pattern.Local())
		})
		if !allowed {
			widenings = append(widenings, "reaches "+pattern.String())
		}
	}
	if old.Required && !o.Required {
		widenings = append(widenings, "may run unconfined")
	}
	return widenings
}

// newReads lists what this sandbox can read that the old one could not, whether through a grant or through its tier.
func (o *Object) newReads(old *Object, hidden []string) []string {
	readable := targets(slices.Concat(old.Read, old.Write))
	switch old.Tier {
	case stack.Strict:
	case stack.Project:
		readable = slices.Concat(readable, old.projectFolders(), confine.SystemFolders(runtime.GOOS))
	case stack.Standard:
		// This tier reads the whole machine, except for the hidden places and the real /tmp and /run.
		shared := slices.DeleteFunc(slices.Concat(targets(o.Read), o.Runtimes), func(path string) bool {
			return grants.Covers([]string{"/tmp", "/run"}, path) || confine.Hides(hidden, path)
		})
		readable = slices.Concat(readable, shared, o.projectFolders())
	}
	widenings := newPaths("reads ", slices.Concat(targets(o.Read), o.projectFolders()), readable, hidden)
	// Every tier can read the system's own programs.
	readable = slices.Concat(readable, old.Runtimes, []string{"/usr"})
	widenings = append(widenings, newPaths("reads ", o.Runtimes, readable, hidden)...)
	switch {
	case o.Tier == stack.Standard && old.Tier != stack.Standard:
		widenings = append(widenings, "reads the rest of the machine")
	case o.Tier == stack.Project && old.Tier == stack.Strict:
		widenings = append(widenings, "reads the system's other programs and settings")
	}
	return widenings
}

// newPaths returns verb+path for each path that no old grant allowed. A grant does not allow a hidden path inside
// it.
func newPaths(verb string, paths, old, hidden []string) []string {
	var widenings []string
	for _, path := range paths {
		allowed := slices.ContainsFunc(old, func(grant string) bool {
			stillHidden := slices.DeleteFunc(slices.Clone(hidden), func(hiddenPath string) bool {
				return confine.Hides([]string{hiddenPath}, grant)
			})
			return grants.Covers([]string{grant}, path) && !confine.Hides(stillHidden, path)
		})
		if !allowed {
			widenings = append(widenings, verb+path)
		}
	}
	return widenings
}

func targets(granted []Grant) []string {
	var paths []string
	for _, grant := range granted {
		paths = append(paths, grant.Target)
	}
	return paths
}
