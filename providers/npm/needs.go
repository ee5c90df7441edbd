package npm

import (
	"maps"
	"slices"
	"strings"
)

// needs is what a package depends on, as package.json and lock files write it.
type needs struct {
	Dependencies         map[string]string   `json:"dependencies,omitempty"`
	OptionalDependencies map[string]string   `json:"optionalDependencies,omitempty"`
	PeerDependencies     map[string]string   `json:"peerDependencies,omitempty"`
	PeerDependenciesMeta map[string]peerMeta `json:"peerDependenciesMeta,omitempty"`
	BundleDependencies   []string            `json:"bundleDependencies,omitempty"`
}

type peerMeta struct {
	Optional bool `json:"optional"`
}

// edge is one dependency.
type edge struct {
	name, spec              string
	optional, peer, bundled bool
}

// realName returns the name of the package that is asked for, which for an alias is not its folder's.
func (e edge) realName() string {
	target, isAlias := strings.CutPrefix(e.spec, aliasPrefix)
	if !isAlias {
		return e.name
	}
	name, _, _ := cutSpec(target)
	return name
}

// edges returns the dependencies by name. Where a name is listed twice, it
// counts as npm counts it: optional before plain, and plain before peer.
func (n needs) edges() []edge {
	byName := map[string]edge{}
	for name, spec := range n.PeerDependencies {
		byName[name] = edge{name: name, spec: spec, peer: true, optional: n.PeerDependenciesMeta[name].Optional}
	}
	for name, spec := range n.Dependencies {
		byName[name] = edge{name: name, spec: spec}
	}
	for name, spec := range n.OptionalDependencies {
		byName[name] = edge{name: name, spec: spec, optional: true}
	}
	for _, name := range n.BundleDependencies {
		if dependency, ok := byName[name]; ok && !dependency.peer {
			dependency.bundled = true
			byName[name] = dependency
		}
	}
	edges := make([]edge, 0, len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		edges = append(edges, byName[name])
	}
	return edges
}

// rewrite returns the needs in their canonical form, with each dependency given
// the spec that change returns, or left out.
func (n needs) rewrite(change func(edge) (spec string, keep bool)) needs {
	out := needs{
		Dependencies:         map[string]string{},
		OptionalDependencies: map[string]string{},
		PeerDependencies:     map[string]string{},
		PeerDependenciesMeta: map[string]peerMeta{},
	}
	for _, dependency := range n.edges() {
		spec, keep := change(dependency)
		if !keep {
			continue
		}
		switch {
		case dependency.peer:
			out.PeerDependencies[dependency.name] = spec
		case dependency.optional:
			out.OptionalDependencies[dependency.name] = spec
		default:
			out.Dependencies[dependency.name] = spec
		}
		if dependency.peer && dependency.optional {
			out.PeerDependenciesMeta[dependency.name] = peerMeta{Optional: true}
		}
		if dependency.bundled {
			out.BundleDependencies = append(out.BundleDependencies, dependency.name)
		}
	}
	return out
}

// registryOnly leaves out git, URL and file dependencies.
func (n needs) registryOnly() needs {
	return n.rewrite(func(dependency edge) (string, bool) {
		return dependency.spec, fromRegistry(dependency.name, dependency.spec)
	})
}
