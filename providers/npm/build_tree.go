package npm

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"mcpm/providers/npm/pkglock"
	"mcpm/providers/npm/pkgspec"
	"mcpm/spec/sorted"
)

// buildTree turns the layout, which says where npm would put each package, into the tree to lock. For a registry
// package it takes only the folder and version from npm, because the other fields that npm writes vary between npm
// versions.
func (g *standIn) buildTree(
	ctx context.Context, root pkglock.Requirements, layout map[string]placedPackage,
) (pkglock.Tree, error) {
	tree := pkglock.Tree{pkglock.RootKey: {Name: pkglock.ProjectName, Requirements: root}}
	// appliedOverrides holds the result of fillFromRegistry for each key of the tree.
	appliedOverrides := map[string]map[string]string{}
	for _, key := range sorted.Keys(layout) {
		switch placed := layout[key]; {
		case key == pkglock.RootKey:
		case strings.HasPrefix(placed.Resolved, g.url()):
			tree[key] = placed.toEntry(key)
			var err error
			appliedOverrides[key], err = g.fillFromRegistry(ctx, tree, key)
			if err != nil {
				return nil, err
			}
		case placed.InBundle && !placed.Link:
			tree[key] = placed.toBundledEntry(key)
		case placed.Link || placed.Resolved != "":
			return nil, fmt.Errorf("a bundled package needs %.200q from outside the registry, which mcpm cannot pin; "+
				"choose another version of the server", key)
		}
	}
	tree.TrimBundledDependencies()
	tree.Prune()
	if err := errors.Join(tree.CheckRegistryOnly(), g.overrides.checkUsed(tree, appliedOverrides)); err != nil {
		return nil, err
	}
	if err := g.source.addDigests(ctx, tree); err != nil {
		return nil, err
	}
	if err := tree.Check(); err != nil {
		return nil, fmt.Errorf("the tree that npm resolved cannot be locked: %w; choose another version of the server", err)
	}
	return tree, nil
}

func (p placedPackage) toEntry(key string) *pkglock.Entry {
	e := &pkglock.Entry{Version: p.Version}
	if _, folder := pkglock.SplitKey(key); p.Name != folder {
		e.Name = p.Name
	}
	return e
}

// toBundledEntry returns the entry for a package that ships inside another package's tarball.
func (p placedPackage) toBundledEntry(key string) *pkglock.Entry {
	_, folder := pkglock.SplitKey(key)
	e := p.toEntry(key)
	e.Version, e.InBundle = pkgspec.PlainVersion(p.Version), true
	e.HasInstallScript, e.Bin = p.HasInstallScript, p.bins(folder)
	e.Requirements = p.publishedRequirements()
	return e
}

// fillFromRegistry completes the entry at key from the registry's record. The result maps each overridden
// dependency to the key of its override.
func (g *standIn) fillFromRegistry(
	ctx context.Context, t pkglock.Tree, key string,
) (applied map[string]string, err error) {
	entry, pkg := t[key], t.PackageAt(key)
	if !pkgspec.IsName(pkg.Name) {
		return nil, fmt.Errorf("npm resolved %.200q, which is not a package's name; choose another version of the server",
			pkg.Name)
	}
	published, err := g.source.manifest(ctx, pkg.Name, pkg.Version)
	if err != nil {
		return nil, err
	}
	entry.Platforms, entry.Bin = published.Platforms, published.bins(pkg.Name)
	entry.HasInstallScript = published.runsInstallScript()
	entry.Requirements, applied = g.overrides.apply(published.publishedRequirements())
	return applied, nil
}

// addDigests sets the SHA-512 of each package in the tree that is not bundled in another.
func (s *Source) addDigests(ctx context.Context, t pkglock.Tree) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelPackages)
	for _, key := range t.Keys() {
		if e, p := t[key], t.PackageAt(key); !e.InBundle {
			group.Go(func() error {
				hashed, err := s.packageWithDigest(ctx, p.Name, p.Version)
				e.Integrity = hashed.Digest
				return err
			})
		}
	}
	return group.Wait()
}
