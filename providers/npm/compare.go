package npm

import (
	"context"
	"maps"
	"slices"

	"mcpm/providers/npm/pkglock"
)

// compareWithRegistry compares the lock's entries with the registry's records. The result maps NAME@VERSION to a phrase
// for what the registry has instead, such as "other dependencies". It has only the first difference of each package,
// and skips the packages that are bundled or that the registry lacks.
func (s *Source) compareWithRegistry(
	ctx context.Context, tree pkglock.Tree, pinOverrides map[string]string,
) (map[string]string, error) {
	rules, err := parseOverrides(pinOverrides)
	if err != nil {
		return nil, err
	}
	keys := tree.Keys()
	manifests, err := s.publishedManifests(ctx, tree, keys)
	if err != nil {
		return nil, err
	}
	differences := map[string]string{}
	for i, record := range manifests {
		if record == nil {
			continue
		}
		locked, pkg := tree[keys[i]], tree.PackageAt(keys[i])
		switch published, _ := rules.apply(record.publishedRequirements()); {
		case !slices.Equal(published.Edges(), locked.Edges()):
			differences[pkglock.Label(pkg)] = "other dependencies"
		case record.runsInstallScript() && !locked.HasInstallScript:
			differences[pkglock.Label(pkg)] = "an install script"
		case !maps.Equal(record.bins(pkg.Name), locked.Bin):
			differences[pkglock.Label(pkg)] = "other programs"
		}
	}
	return differences, nil
}
