package npm

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// checkEdges refuses a tree that holds another package than is asked for, or
// one that nothing asks for. With [Source.audit], which checks what is asked
// for, it leaves a hand edit no choice but that of a version in range.
func (t tree) checkEdges() error {
	wanted := t.reachable(t.satisfies)
	for _, key := range t.keys() {
		if !wanted[key] && !t[key].InBundle {
			return fmt.Errorf("no package asks for %s at %.200q", label(t.pkg(key)), key)
		}
		for _, dependency := range t[key].edges() {
			target, ok := t.locate(key, dependency.name)
			if ok && !dependency.peer && !dependency.optional && !t.satisfies(dependency, target) {
				return fmt.Errorf("%s asks for %s at %.100q, but gets %s", label(t.pkg(key)), dependency.name, dependency.spec,
					label(t.pkg(target)))
			}
		}
	}
	return nil
}

// satisfies does not hold a peer or a bundled package to its range, since npm does not always.
func (t tree) satisfies(dependency edge, target string) bool {
	if t[target].InBundle {
		return true
	}
	spec, found := dependency.spec, t.pkg(target)
	if aliased, isAlias := strings.CutPrefix(spec, aliasPrefix); isAlias {
		_, spec, _ = cutSpec(aliased)
	}
	anyVersion := dependency.peer || spec == "*" || isTag(spec)
	return found.Name == dependency.realName() && (anyVersion || allows(spec, found.Version))
}

// audit returns, by label, how the lock describes a package otherwise than its registry does.
func (s *Source) audit(ctx context.Context, t tree, written map[string]string) (map[string]string, error) {
	rules, err := parseOverrides(written)
	if err != nil {
		return nil, err
	}
	keys := t.keys()
	manifests, err := s.stillPublished(ctx, t, keys)
	if err != nil {
		return nil, err
	}
	differences := map[string]string{}
	for i, m := range manifests {
		if m == nil {
			continue
		}
		e, p := t[keys[i]], t.pkg(keys[i])
		switch published, _ := rules.apply(m.published()); {
		case !slices.Equal(published.edges(), e.edges()):
			differences[label(p)] = "other dependencies"
		case m.runsInstallScript() && !e.HasInstallScript:
			differences[label(p)] = "an install script"
		case !maps.Equal(m.bins(p.Name), e.Bin):
			differences[label(p)] = "other programs"
		}
	}
	return differences, nil
}
