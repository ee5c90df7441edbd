package npm

import (
	"context"
	"maps"
	"net/http"

	"golang.org/x/sync/errgroup"

	"mcpm/providers/fetch"
	"mcpm/providers/npm/pkglock"
	"mcpm/spec/lock"
)

// seedEntry is a package in the lock file that npm starts from.
type seedEntry struct {
	*pkglock.Entry
	Resolved string `json:"resolved,omitempty"`
}

// parseEarlierLocks parses earlier lock files, and skips those that are invalid.
func parseEarlierLocks(earlier []lock.Files) []pkglock.Tree {
	var trees []pkglock.Tree
	for _, files := range earlier {
		if parsed, err := pkglock.ParseAnyLayout(files[pkglock.FileName]); err == nil {
			trees = append(trees, parsed)
		}
	}
	return trees
}

// commonPackages returns the packages that are identical in all the trees.
func commonPackages(trees []pkglock.Tree) pkglock.Tree {
	if len(trees) == 0 {
		return nil
	}
	common := maps.Clone(trees[0])
	for _, other := range trees[1:] {
		maps.DeleteFunc(common, func(key string, _ *pkglock.Entry) bool {
			return other[key] == nil || other.PackageAt(key) != trees[0].PackageAt(key)
		})
	}
	return common
}

// seed returns the lock file that npm starts from, so that npm keeps the versions that still fit. Only folders and
// versions come from previous. Each package's dependencies are read from the registry again, with the current overrides
// applied. root holds the dependencies of the top-level project.
func (g *standIn) seed(
	ctx context.Context, root pkglock.Requirements, previous pkglock.Tree,
) (map[string]seedEntry, error) {
	keys := previous.Keys()
	manifests, err := g.source.publishedManifests(ctx, previous, keys)
	if err != nil {
		return nil, err
	}
	current := pkglock.Tree{pkglock.RootKey: {Name: pkglock.ProjectName, Requirements: root}}
	for i, key := range keys {
		if e := previous[key]; e.InBundle {
			current[key] = e
		} else if manifests[i] != nil {
			current[key] = &pkglock.Entry{Name: e.Name, Version: e.Version, Requirements: g.offeredRequirements(manifests[i])}
		}
	}
	misnamed := current.Misnamed()
	seed := map[string]seedEntry{pkglock.RootKey: {Entry: current[pkglock.RootKey]}}
	for _, key := range current.Keys() {
		parent, _ := pkglock.SplitKey(key)
		switch e := current[key]; {
		case seed[parent].Entry == nil: // A package is left out if the package that contains it was.
		case e.InBundle:
			seed[key] = seedEntry{Entry: e}
		case !misnamed[key]:
			seed[key] = seedEntry{e, g.tarballURL(current.PackageAt(key).Name, e.Version)}
		}
	}
	return seed, nil
}

// publishedManifests returns the registry's manifest for each key, or nil where the registry has none.
func (s *Source) publishedManifests(ctx context.Context, t pkglock.Tree, keys []string) ([]*manifest, error) {
	manifests := make([]*manifest, len(keys))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelPackages)
	for i, key := range keys {
		if t[key].InBundle {
			continue
		}
		group.Go(func() error {
			p, err := s.packument(ctx, t.PackageAt(key).Name)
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
