package npm

import (
	"maps"
	"slices"
)

// override replaces what packages ask for when they depend on one name.
type override struct {
	// key is as the stack spells it.
	key string
	// within, if set, limits the override to requests that overlap it.
	within versionRange
	spec   string
}

// overrides holds the rules for each name, those with a range first.
//
// mcpm applies them to what the gateway shows npm. npm's own overrides are not
// reliably applied to a tree that is already locked, and do not say whether
// they matched.
type overrides map[string][]override

func parseOverrides(written map[string]string) (overrides, error) {
	parsed := overrides{}
	for _, key := range slices.Backward(slices.Sorted(maps.Keys(written))) {
		name, selector, hasSelector := cutSpec(key)
		within, isRange := parseRange(selector)
		if !isTopName(name) || (hasSelector && !isRange) {
			return nil, sentencef(
				"A key of overrides does not name a package. Write %q, or %q to override only part of its versions.", "name",
				"name@^1")
		}
		if _, ok := parseRange(written[key]); !ok {
			return nil, sentencef("The override for %q is not a version or a range. Write one such as %q or %q.", key,
				"1.2.3", "^1.2")
		}
		parsed[name] = append(parsed[name], override{key: key, within: within, spec: written[key]})
	}
	return parsed, nil
}

// match returns the rule for a dependency. As in npm, a request that is not a
// range, such as a tag or a git address, overlaps every range.
func (o overrides) match(dependency edge) (override, bool) {
	for _, rule := range o[dependency.name] {
		asked, isRange := parseRange(dependency.spec)
		if rule.within == nil || !isRange || rule.within.overlaps(asked) {
			return rule, true
		}
	}
	return override{}, false
}

// apply returns a package's needs as they are to be resolved, and for each
// dependency that it changed, the key of the rule.
func (o overrides) apply(published needs) (needs, map[string]string) {
	applied := map[string]string{}
	return published.rewrite(func(dependency edge) (string, bool) {
		plain := fromRegistry(dependency.name, dependency.spec)
		if dependency.bundled {
			return specOrAny(dependency), isName(dependency.name)
		}
		if rule, ok := o.match(dependency); ok {
			applied[dependency.name] = rule.key
			return rule.spec, true
		}
		// Nothing is fetched for an optional peer, so there is nothing to refuse.
		return dependency.spec, plain || !dependency.peer || !dependency.optional
	}), applied
}

// specOrAny is for a dependency that comes inside a tarball: where its author
// took it from no longer matters, and must not send npm there.
func specOrAny(dependency edge) string {
	if fromRegistry(dependency.name, dependency.spec) {
		return dependency.spec
	}
	return "*"
}
