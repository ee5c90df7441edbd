package npm

import (
	"context"
	"maps"
	"slices"

	"mcpm/providers/npm/pkglock"
)

// compareWithRegistry compares the lock's entries with the registry's records. The result maps NAME@VERSION to a
// phrase for what the registry has instead, such as "other dependencies".
func (s *Source) compareWithRegistry(
	ctx context.Context, t pkglock.Tree, pinOverrides map[string]string,
) (map[string]string, error) {
	rules, err := parseOverrides(pinOverrides)
	if err != nil {
		return nil, err
	}
	keys := t.Keys()
	manifests, err := s.publishedManifests(ctx, t, keys)
	if err != nil {
		return nil, err
	}
	differences := map[string]string{}
	for i, m := range manifests {
		if m == nil {
			continue
		}
		e, p := t[keys[i]], t.PackageAt(keys[i])
		switch published, _ := rules.apply(m.publishedRequirements()); {
		case !slices.Equal(published.Edges(), e.Edges()):
			differences[pkglock.Label(p)] = "other dependencies"
		case m.runsInstallScript() && !e.HasInstallScript:
			differences[pkglock.Label(p)] = "an install script"
		case !maps.Equal(m.bins(p.Name), e.Bin):
			differences[pkglock.Label(p)] = "other programs"
		}
	}
	return differences, nil
}
