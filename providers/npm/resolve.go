package npm

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"mcpm/providers/npm/pkglock"
	"mcpm/providers/npm/pkgspec"
	"mcpm/providers/source"
	"mcpm/spec/lock"
)

// Resolve chooses a version and locks its tree for all platforms. It returns a [*source.DigestError] if a version
// has a different digest than in an earlier tree.
func (s *Source) Resolve(ctx context.Context, request source.Request) (lock.Pin, lock.Files, error) {
	requested, name := request.Want, request.Want.Source.Name
	if err := CheckPackage(requested); err != nil {
		return lock.Pin{}, nil, err
	}
	if s.offline {
		return lock.Pin{}, nil, fmt.Errorf("%s has to be resolved: %w", name, source.ErrOffline)
	}
	earlier := parseEarlierLocks(request.Earlier)
	previous := commonPackages(earlier)
	pin, err := s.pinServerPackage(ctx, request, previous)
	if err != nil {
		return lock.Pin{}, nil, err
	}
	resolved, err := s.resolveTree(ctx, name, pin, previous, request.Before)
	if err != nil {
		return lock.Pin{}, nil, err
	}
	if err := checkDigestsUnchanged(resolved, earlier); err != nil {
		return lock.Pin{}, nil, err
	}
	data, err := pkglock.Encode(resolved)
	if err != nil {
		return lock.Pin{}, nil, err
	}
	files := lock.Files{pkglock.FileName: data}
	pin.Digest, pin.Files = resolved[pkglock.ChildKey(pkglock.RootKey, name)].Integrity, files.Digests()
	return pin, files, nil
}

// pinServerPackage chooses the version of the server's own package, and returns a pin without digests.
func (s *Source) pinServerPackage(
	ctx context.Context, request source.Request, previous pkglock.Tree,
) (lock.Pin, error) {
	requested, name := request.Want, request.Want.Source.Name
	published, err := s.packument(ctx, name)
	if err != nil {
		return lock.Pin{}, err
	}
	version, err := chooseVersion(published.preferOlderThan(request.Before), request,
		previous[pkglock.ChildKey(pkglock.RootKey, name)])
	if err != nil {
		return lock.Pin{}, err
	}
	pin := lock.Pin{
		Source: requested.Source.String(), Version: version, Released: published.released(version),
		Bins: published.Versions[version].bins(name),
	}
	if len(pin.Bins) == 0 {
		return lock.Pin{}, noBinError(name + "@" + version)
	}
	if pkgspec.IsTag(requested.Version) {
		pin.Tag = requested.Version
	}
	if len(requested.Overrides) > 0 {
		pin.Overrides = maps.Clone(requested.Overrides)
	}
	return pin, nil
}

// chooseVersion returns the exact version that the request asks for, or else the earlier locked version if it still
// fits, or else the version that npm would pick.
func chooseVersion(p *packument, request source.Request, earlier *pkglock.Entry) (string, error) {
	requested := request.Want
	switch {
	case request.Version != "" && p.Versions[request.Version] == nil:
		return "", p.noMatchError(requested.Source.Name, request.Version)
	case request.Version != "":
		return request.Version, nil
	case earlier != nil && pkgspec.Allows(requested.Version, earlier.Version) && p.Versions[earlier.Version] != nil:
		return earlier.Version, nil
	}
	if version, ok := p.pick(requested.Version); ok {
		return version, nil
	}
	return "", p.noMatchError(requested.Source.Name, requested.Version)
}

// resolveTree has npm resolve the dependencies of the pinned package, through a stand-in registry that stands in for
// the registry. npm keeps the versions in previous where they still fit, and otherwise prefers releases from before
// cutoff.
func (s *Source) resolveTree(
	ctx context.Context, name string, pin lock.Pin, previous pkglock.Tree, cutoff time.Time,
) (pkglock.Tree, error) {
	rules, err := parseOverrides(pin.Overrides)
	if err != nil {
		return nil, err
	}
	g, err := s.startStandIn(ctx, rules, cutoff)
	if err != nil {
		return nil, err
	}
	defer g.close()

	root := pkglock.Requirements{Dependencies: map[string]string{name: pin.Version}}
	seed, err := g.seed(ctx, root, previous)
	if err != nil {
		return nil, err
	}
	layout, err := g.layOut(ctx, root, seed)
	if err != nil {
		return nil, err
	}
	return g.buildTree(ctx, root, layout)
}

// checkDigestsUnchanged rejects a version whose digest differs from an earlier tree's. Otherwise a republished package
// could enter the lock unnoticed as part of an unrelated change.
func checkDigestsUnchanged(resolved pkglock.Tree, earlier []pkglock.Tree) error {
	locked := map[string][]string{}
	for _, t := range earlier {
		for _, key := range t.Keys() {
			if p := t.PackageAt(key); p.Digest != "" {
				locked[pkglock.Label(p)] = append(locked[pkglock.Label(p)], p.Digest)
			}
		}
	}
	for _, key := range resolved.Keys() {
		p := resolved.PackageAt(key)
		if digests := locked[pkglock.Label(p)]; p.Digest != "" && len(digests) > 0 && !slices.Contains(digests, p.Digest) {
			return &source.DigestError{Package: pkglock.Label(p), Locked: digests[0], Got: p.Digest}
		}
	}
	return nil
}
