package npm

import (
	"errors"
	"fmt"
	"slices"

	"mcpm/providers/npm/pkglock"
	"mcpm/providers/npm/pkgspec"
	"mcpm/providers/source"
	"mcpm/spec/sorted"
)

// override replaces the version range in dependencies on one package.
type override struct {
	// key is the override's key as the stack writes it.
	key string
	// selector, if set, limits the override to dependencies whose range overlaps it.
	selector pkgspec.Range
	// spec is the version or range that replaces the dependency's own.
	spec string
}

// overrides holds the rules for each package name, with the rules that have a range first.
//
// mcpm applies the rules itself, to the registry's records that it shows npm. npm's own overrides feature is not used,
// because it is unreliable on a tree that is already locked and does not report whether a rule matched.
type overrides map[string][]override

// parseOverrides parses a server's overrides. Each key is NAME or NAME@RANGE, and each value is a version or a range.
func parseOverrides(declared map[string]string) (overrides, error) {
	parsed := overrides{}
	// In reverse order, NAME@RANGE comes before NAME.
	for _, key := range slices.Backward(sorted.Keys(declared)) {
		name, selector, hasSelector := pkgspec.CutSpec(key)
		selectorRange, isRange := pkgspec.ParseRange(selector)
		if !pkgspec.IsServerPackageName(name) || (hasSelector && !isRange) {
			return nil, source.Diagnosticf(
				"A key of overrides does not name a package. Write %q, or %q to override only part of its versions.", "name",
				"name@^1")
		}
		if _, ok := pkgspec.ParseRange(declared[key]); !ok {
			return nil, source.Diagnosticf("The override for %q is not a version or a range. Write one such as %q or %q.",
				key, "1.2.3", "^1.2")
		}
		parsed[name] = append(parsed[name], override{key: key, selector: selectorRange, spec: declared[key]})
	}
	return parsed, nil
}

// match returns the rule for a dependency. As in npm, a spec that is not a range, such as a tag or a git address,
// overlaps every range.
func (o overrides) match(dependency pkglock.Edge) (override, bool) {
	for _, rule := range o[dependency.Name] {
		required, isRange := pkgspec.ParseRange(dependency.Spec)
		if rule.selector == nil || !isRange || rule.selector.Overlaps(required) {
			return rule, true
		}
	}
	return override{}, false
}

// apply returns a package's requirements with the overrides applied. The map gives the key of the override for each
// changed dependency.
func (o overrides) apply(published pkglock.Requirements) (pkglock.Requirements, map[string]string) {
	applied := map[string]string{}
	return published.Rewrite(func(dependency pkglock.Edge) (string, bool) {
		fromRegistry := pkgspec.FromRegistry(dependency.Name, dependency.Spec)
		if dependency.Bundled {
			return dependency.BundledSpec(), pkgspec.IsName(dependency.Name)
		}
		if rule, ok := o.match(dependency); ok {
			applied[dependency.Name] = rule.key
			return rule.spec, true
		}
		// An optional peer dependency from outside the registry is dropped. npm fetches nothing for it, so it does not have
		// to be pinned.
		return dependency.Spec, fromRegistry || !dependency.Peer || !dependency.Optional
	}), applied
}

// checkUsed rejects an override that matches nothing, because its author would believe that a package is pinned
// when it is not. applied holds the result of [overrides.apply] for each key of the tree.
func (o overrides) checkUsed(t pkglock.Tree, applied map[string]map[string]string) error {
	used := map[string]bool{}
	for key := range t {
		for name, rule := range applied[key] {
			if _, ok := t.Locate(key, name); ok {
				used[rule] = true
			}
		}
	}
	var unused []error
	for _, name := range sorted.Keys(o) {
		for _, rule := range o[name] {
			if !used[rule.key] {
				unused = append(unused, fmt.Errorf("the override %q matches no dependency in the tree; correct or remove it "+
					"(the server's own package and bundled packages cannot be overridden)", rule.key))
			}
		}
	}
	return errors.Join(unused...)
}
