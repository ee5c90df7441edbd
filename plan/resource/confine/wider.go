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
func (Kind) Wider(before, after state.Record, name string) []string {
	var gains []string
	root, hidden := after.Root, slices.Concat(before.Hidden, after.Hidden)
	for _, server := range sorted.Union(before.Confines[name].Servers, after.Confines[name].Servers) {
		_, stays := after.Servers[server]
		from, had := before.ConfineOf(server)
		to, want := after.ConfineOf(server)
		switch {
		case from == "" || !stays:
		case to == "":
			gains = append(gains, addr.Server(server).String()+" is no longer confined")
		case to == name:
			gains = append(gains, newObject(want, root).widerThan(newObject(had, root), hidden)...)
		}
	}
	return sorted.Union(gains)
}

func (o *Object) widerThan(old *Object, hidden []string) []string {
	gains := slices.Concat(
		o.newReads(old, hidden),
		newPaths("writes ", targets(o.Write), targets(old.Write), hidden),
	)
	for _, pattern := range o.Network {
		// A wildcard never allows a private address, so listing such an address is wider even if "*" was allowed.
		allowed := slices.ContainsFunc(old.Network, func(was host.Pattern) bool {
			return was.Covers(pattern) && (!was.Wildcard() || !pattern.Local())
		})
		if !allowed {
			gains = append(gains, "reaches "+pattern.String())
		}
	}
	if old.Required && !o.Required {
		gains = append(gains, "may run unconfined")
	}
	return gains
}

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
	gains := newPaths("reads ", slices.Concat(targets(o.Read), o.projectFolders()), readable, hidden)
	// Every tier can read the system's own programs.
	readable = slices.Concat(readable, old.Runtimes, []string{"/usr"})
	gains = append(gains, newPaths("reads ", o.Runtimes, readable, hidden)...)
	switch {
	case o.Tier == stack.Standard && old.Tier != stack.Standard:
		gains = append(gains, "reads the rest of the machine")
	case o.Tier == stack.Project && old.Tier == stack.Strict:
		gains = append(gains, "reads the system's other programs and settings")
	}
	return gains
}

// newPaths returns verb+path for each path that no old grant allowed. A grant does not allow a hidden path inside
// it.
func newPaths(verb string, paths, old, hidden []string) []string {
	var gains []string
	for _, path := range paths {
		opened := slices.ContainsFunc(old, func(grant string) bool {
			inside := slices.DeleteFunc(slices.Clone(hidden), func(place string) bool {
				return confine.Hides([]string{place}, grant)
			})
			return grants.Covers([]string{grant}, path) && !confine.Hides(inside, path)
		})
		if !opened {
			gains = append(gains, verb+path)
		}
	}
	return gains
}

func targets(granted []Grant) []string {
	var paths []string
	for _, grant := range granted {
		paths = append(paths, grant.Target)
	}
	return paths
}
