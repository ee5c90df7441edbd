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
	entry
	Resolved string `json:"resolved,omitempty"`
}

// readEarlier returns the earlier trees that can be read.
func readEarlier(earlier []lock.Files) []tree {
	var trees []tree
	for _, files := range earlier {
		if parsed, err := parseTree(files[lockFileName]); err == nil {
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
	seed := map[string]seeded{rootKey: {entry: entry{Name: projectName, needs: root}}}
	for i, key := range keys {
		parent, _ := splitKey(key)
		if _, kept := seed[parent]; !kept {
			continue
		}
		switch e, p := agreed[key], agreed.pkg(key); {
		case e.InBundle:
			seed[key] = seeded{entry: *e}
		case manifests[i] != nil:
			seed[key] = seeded{entry{Name: e.Name, Version: e.Version, needs: g.needs(manifests[i])}, g.tarballURL(p.Name, p.Version)}
		}
	}
	return seed, nil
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
