package npm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"mcpm/spec/printable"
)

// canonical turns npm's layout into the tree to lock. Of a package from the
// registry it takes only the folder and version from npm, because all else that
// npm writes varies with npm's version.
func (g *gateway) canonical(ctx context.Context, root needs, layout map[string]placement) (tree, error) {
	t := tree{rootKey: {Name: projectName, needs: root}}
	applied := map[string]map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(layout)) {
		switch placed := layout[key]; {
		case key == rootKey:
		case strings.HasPrefix(placed.Resolved, g.url()):
			t[key] = placed.identity(key)
			var err error
			applied[key], err = g.describe(ctx, t, key)
			if err != nil {
				return nil, err
			}
		case placed.InBundle && !placed.Link:
			t[key] = placed.bundled(key)
		case placed.Link || placed.Resolved != "":
			return nil, fmt.Errorf("a bundled package needs %.200q from outside the registry, which mcpm cannot pin; "+
				"choose another version of the server", key)
		}
	}
	t.closeBundles()
	t.prune()
	if err := errors.Join(t.refuseForeign(), g.overrides.checkUsed(t, applied)); err != nil {
		return nil, err
	}
	if err := g.source.addDigests(ctx, t); err != nil {
		return nil, err
	}
	if err := t.check(); err != nil {
		return nil, fmt.Errorf("the tree that npm resolved cannot be locked: %w; choose another version of the server", err)
	}
	return t, nil
}

func (p placement) identity(key string) *entry {
	e := &entry{Version: p.Version}
	if _, folder := splitKey(key); p.Name != folder {
		e.Name = p.Name
	}
	return e
}

// bundled describes a package that only its holder's tarball knows about.
func (p placement) bundled(key string) *entry {
	_, folder := splitKey(key)
	e := p.identity(key)
	e.Version, e.InBundle, e.HasInstallScript, e.Bin = plainVersion(p.Version), true, p.HasInstallScript, p.bins(folder)
	e.needs = p.published()
	return e
}

// closeBundles leaves each bundled package with only the dependencies that come
// in the bundle. npm takes a bundle as it is, so no other is ever fetched for it.
// One that is missing and from outside the registry stays, to be refused.
func (t tree) closeBundles() {
	for key, e := range t {
		if !e.InBundle {
			continue
		}
		e.needs = e.rewrite(func(dependency edge) (string, bool) {
			if target, ok := t.locate(key, dependency.name); ok && t[target].InBundle {
				return specOrAny(dependency), isName(dependency.name)
			}
			return dependency.spec, !dependency.optional && !dependency.peer &&
				!fromRegistry(dependency.name, dependency.spec)
		})
	}
}

// describe fills in an entry from the registry, and returns what [overrides.apply] applied.
func (g *gateway) describe(ctx context.Context, t tree, key string) (applied map[string]string, err error) {
	e, p := t[key], t.pkg(key)
	if !isName(p.Name) {
		return nil, fmt.Errorf("npm resolved %.200q, which is not a package's name; choose another version of the server",
			p.Name)
	}
	m, err := g.source.manifest(ctx, p.Name, p.Version)
	if err != nil {
		return nil, err
	}
	e.platforms, e.Bin, e.HasInstallScript = m.platforms, m.bins(p.Name), m.runsInstallScript()
	e.needs, applied = g.overrides.apply(m.published())
	return applied, nil
}

// prune drops what nothing needs, and marks what only optional packages do.
func (t tree) prune() {
	needed := t.reachable(func(edge, string) bool { return true })
	required := t.reachable(func(dependency edge, _ string) bool { return !dependency.optional })
	maps.DeleteFunc(t, func(key string, _ *entry) bool { return !needed[key] })
	for key, e := range t {
		e.Optional = !required[key]
	}
}

// refuseForeign does not quote the dependency's address, which may hold a token.
func (t tree) refuseForeign() error {
	var refusals []error
	for _, key := range t.keys() {
		for _, dependency := range t[key].edges() {
			if fromRegistry(dependency.name, dependency.spec) {
				continue
			}
			remedy := fmt.Sprintf(`take it from the registry instead with overrides = { %q = "VERSION" }`, dependency.name)
			if t[key].InBundle {
				remedy = "overrides do not reach into a bundle, so choose another version of the server"
			}
			refusals = append(refusals, fmt.Errorf("%s needs %q from git, a URL or a local path, which mcpm cannot pin; %s",
				printable.Line(label(t.pkg(key))), dependency.name, remedy))
		}
	}
	return errors.Join(refusals...)
}

// checkUsed refuses an override that changes nothing: its author believes
// that a package is pinned when it is not.
func (o overrides) checkUsed(t tree, applied map[string]map[string]string) error {
	used := map[string]bool{}
	for key := range t {
		for name, rule := range applied[key] {
			if _, ok := t.locate(key, name); ok {
				used[rule] = true
			}
		}
	}
	var unused []error
	for _, name := range slices.Sorted(maps.Keys(o)) {
		for _, rule := range o[name] {
			if !used[rule.key] {
				unused = append(unused, fmt.Errorf("the override %q matches no dependency in the tree; correct or remove it "+
					"(the server's own package and bundled packages cannot be overridden)", rule.key))
			}
		}
	}
	return errors.Join(unused...)
}

func (s *Source) addDigests(ctx context.Context, t tree) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelPackages)
	for _, key := range t.keys() {
		if e, p := t[key], t.pkg(key); !e.InBundle {
			group.Go(func() error {
				hashed, err := s.hashed(ctx, p.Name, p.Version)
				e.Integrity = hashed.Digest
				return err
			})
		}
	}
	return group.Wait()
}
