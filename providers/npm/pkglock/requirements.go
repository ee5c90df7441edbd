package pkglock

import (
	"strings"

	"mcpm/providers/npm/pkgspec"
	"mcpm/spec/sorted"
)

// Requirements lists a package's dependencies in the form that package.json and lock files use.
type Requirements struct {
	Dependencies         map[string]string   `json:"dependencies,omitempty"`
	OptionalDependencies map[string]string   `json:"optionalDependencies,omitempty"`
	PeerDependencies     map[string]string   `json:"peerDependencies,omitempty"`
	PeerDependenciesMeta map[string]peerMeta `json:"peerDependenciesMeta,omitempty"`
	BundleDependencies   []string            `json:"bundleDependencies,omitempty"`
}

type peerMeta struct {
	Optional bool `json:"optional"`
}

// Edge is one dependency of a package. Spec is the version, range, tag or address that the package asks for.
type Edge struct {
	Name, Spec              string
	Optional, Peer, Bundled bool
}

// realName returns the name of the required package. For an alias, that differs from the name of its folder.
func (e Edge) realName() string {
	target, isAlias := strings.CutPrefix(e.Spec, pkgspec.AliasPrefix)
	if !isAlias {
		return e.Name
	}
	name, _, _ := pkgspec.CutSpec(target)
	return name
}

// Edges returns the dependencies sorted by name. If a name is listed twice, npm's precedence applies: optional,
// then regular, then peer.
func (r Requirements) Edges() []Edge {
	byName := map[string]Edge{}
	for name, spec := range r.PeerDependencies {
		byName[name] = Edge{Name: name, Spec: spec, Peer: true, Optional: r.PeerDependenciesMeta[name].Optional}
	}
	for name, spec := range r.Dependencies {
		byName[name] = Edge{Name: name, Spec: spec}
	}
	for name, spec := range r.OptionalDependencies {
		byName[name] = Edge{Name: name, Spec: spec, Optional: true}
	}
	for _, name := range r.BundleDependencies {
		if dependency, ok := byName[name]; ok && !dependency.Peer {
			dependency.Bundled = true
			byName[name] = dependency
		}
	}
	edges := make([]Edge, 0, len(byName))
	for _, name := range sorted.Keys(byName) {
		edges = append(edges, byName[name])
	}
	return edges
}

// Rewrite returns the requirements in canonical form. It calls change for each dependency, to get the new spec or
// to drop the dependency.
func (r Requirements) Rewrite(change func(Edge) (spec string, keep bool)) Requirements {
	out := Requirements{
		Dependencies:         map[string]string{},
		OptionalDependencies: map[string]string{},
		PeerDependencies:     map[string]string{},
		PeerDependenciesMeta: map[string]peerMeta{},
	}
	for _, dependency := range r.Edges() {
		spec, keep := change(dependency)
		if !keep {
			continue
		}
		switch {
		case dependency.Peer:
			out.PeerDependencies[dependency.Name] = spec
		case dependency.Optional:
			out.OptionalDependencies[dependency.Name] = spec
		default:
			out.Dependencies[dependency.Name] = spec
		}
		if dependency.Peer && dependency.Optional {
			out.PeerDependenciesMeta[dependency.Name] = peerMeta{Optional: true}
		}
		if dependency.Bundled {
			out.BundleDependencies = append(out.BundleDependencies, dependency.Name)
		}
	}
	return out
}

// RegistryOnly returns the requirements without git, URL and file dependencies.
func (r Requirements) RegistryOnly() Requirements {
	return r.Rewrite(func(dependency Edge) (string, bool) {
		return dependency.Spec, pkgspec.FromRegistry(dependency.Name, dependency.Spec)
	})
}

// BundledSpec returns the spec of a bundled dependency, or "*" if the spec is a git, URL or file address. The package
// is already in the tarball, and npm must not follow the address.
func (e Edge) BundledSpec() string {
	if pkgspec.FromRegistry(e.Name, e.Spec) {
		return e.Spec
	}
	return "*"
}
