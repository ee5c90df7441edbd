package pkglock

import (
	"errors"
	"fmt"
	"maps"

	"mcpm/providers/npm/pkgspec"
	"mcpm/spec/printable"
)

// TrimBundledDependencies drops each dependency of a bundled package that is not in the bundle, because npm never
// fetches such a dependency. A missing git, URL or file dependency is kept, so that [Tree.CheckRegistryOnly]
// rejects it.
func (t Tree) TrimBundledDependencies() {
	for key, e := range t {
		if !e.InBundle {
			continue
		}
		e.Requirements = e.Rewrite(func(dependency Edge) (string, bool) {
			if target, ok := t.Locate(key, dependency.Name); ok && t[target].InBundle {
				return dependency.BundledSpec(), pkgspec.IsName(dependency.Name)
			}
			return dependency.Spec, !dependency.Optional && !dependency.Peer &&
				!pkgspec.FromRegistry(dependency.Name, dependency.Spec)
		})
	}
}

// Prune removes the packages that nothing depends on, and marks those that only optional dependencies reach.
func (t Tree) Prune() {
	needed := t.reachable(func(Edge, string) bool { return true })
	required := t.reachable(func(dependency Edge, _ string) bool { return !dependency.Optional })
	maps.DeleteFunc(t, func(key string, _ *Entry) bool { return !needed[key] })
	for key, e := range t {
		e.Optional = !required[key]
	}
}

// CheckRegistryOnly rejects git, URL and file dependencies. Its errors omit the dependency's address, which may
// contain a token.
func (t Tree) CheckRegistryOnly() error {
	var errs []error
	for _, key := range t.Keys() {
		for _, dependency := range t[key].Edges() {
			if pkgspec.FromRegistry(dependency.Name, dependency.Spec) {
				continue
			}
			advice := fmt.Sprintf(`take it from the registry instead with overrides = { %q = "VERSION" }`, dependency.Name)
			if t[key].InBundle {
				advice = "overrides do not reach into a bundle, so choose another version of the server"
			}
			errs = append(errs, fmt.Errorf("%s needs %q from git, a URL or a local path, which mcpm cannot pin; %s",
				printable.Line(Label(t.PackageAt(key))), dependency.Name, advice))
		}
	}
	return errors.Join(errs...)
}
