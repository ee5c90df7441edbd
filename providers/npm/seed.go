package npm

import (
	"context"
	"maps"
	"net/http"

	"golang.org/x/sync/errgroup"

	"mcpm/providers/fetch"
	"mcpm/spec/lock"
)

// seeded is a package in the lock file that npm starts from.
type seeded struct {
	*entry
	Resolved string `json:"resolved,omitempty"`
}

// readEarlier returns the earlier trees that can be read.
func readEarlier(earlier []lock.Files) []tree {
	var trees []tree
	for _, files := range earlier {
		if parsed, err := decodeTree(files[lockFileName]); err == nil {
			trees = append(trees, parsed)
		}
	}
	return trees
}

// common returns the packages that are the same in all the trees.
func common(trees []tree) tree {
	if len(trees) == 0 {
		return nil
	}
	agreed := maps.Clone(trees[0])
	for _, other := range trees[1:] {
		maps.DeleteFunc(agreed, func(key string, _ *entry) bool {
			return other[key] == nil || other.pkg(key) != trees[0].pkg(key)
		})
	}
	return agreed
}

// seed returns the lock file from which npm keeps whatever still fits. It takes
// only folders and versions from agreed. What each package needs comes from the
// registry again, under today's overrides.
func (g *gateway) seed(ctx context.Context, root needs, agreed tree) (map[string]seeded, error) {
	keys := agreed.keys()
	manifests, err := g.source.stillPublished(ctx, agreed, keys)
	if err != nil {
		return nil, err
	}
	current := tree{rootKey: {Name: projectName, needs: root}}
	for i, key := range keys {
		if e := agreed[key]; e.InBundle {
			current[key] = e
		} else if manifests[i] != nil {
			current[key] = &entry{Name: e.Name, Version: e.Version, needs: g.needs(manifests[i])}
		}
	}
	misnamed := current.misnamed()
	seed := map[string]seeded{rootKey: {entry: current[rootKey]}}
	for _, key := range current.keys() {
		parent, _ := splitKey(key)
		switch e := current[key]; {
		case seed[parent].entry == nil:
		case e.InBundle:
			seed[key] = seeded{entry: e}
		case !misnamed[key]:
			seed[key] = seeded{e, g.tarballURL(current.pkg(key).Name, e.Version)}
		}
	}
	return seed, nil
}

// misnamed returns the folders that hold another package than is asked for
// there, as when an override has replaced an alias. npm would keep them, since
// it compares only versions.
func (t tree) misnamed() map[string]bool {
	misnamed := map[string]bool{}
	for key, e := range t {
		for _, dependency := range e.edges() {
			if target, ok := t.locate(key, dependency.name); ok && t.pkg(target).Name != dependency.realName() {
				misnamed[target] = true
			}
		}
	}
	return misnamed
}

// stillPublished returns the manifest for each key, or nil if the registry has none.
func (s *Source) stillPublished(ctx context.Context, t tree, keys []string) ([]*manifest, error) {
	manifests := make([]*manifest, len(keys))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelPackages)
	for i, key := range keys {
		if t[key].InBundle {
			continue
		}
		group.Go(func() error {
			p, err := s.packument(ctx, t.pkg(key).Name)
			if fetch.Status(err) == http.StatusNotFound {
				return nil
			}
			if err == nil {
				manifests[i] = p.Versions[t[key].Version]
			}
			return err
		})
	}
	return manifests, group.Wait()
}
