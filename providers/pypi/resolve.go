package pypi

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"mcpm/providers/pypi/pep440"
	"mcpm/providers/pypi/pkglock"
	"mcpm/providers/pypi/pkgname"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

// Resolve chooses a version and locks its tree for all platforms. It returns a [*source.DigestError] if a wheel has
// a different hash than in an earlier tree.
func (s *Source) Resolve(ctx context.Context, request source.Request) (lock.Pin, lock.Files, error) {
	requested := request.Want
	if err := CheckPackage(requested); err != nil {
		return lock.Pin{}, nil, err
	}
	serverPackage, _ := pkgname.ParseSource(pkgname.SourcePrefix + requested.Source.Name)
	if s.offline {
		return lock.Pin{}, nil, fmt.Errorf("%s has to be resolved: %w", serverPackage.Name, source.ErrOffline)
	}
	r := &resolver{source: s, request: request, serverPackage: serverPackage, history: readHistory(request.Earlier)}
	chosen, err := r.chooseServerRelease(ctx)
	if err != nil {
		return lock.Pin{}, nil, err
	}
	chosen, err = s.withHashes(ctx, serverPackage.Name, chosen)
	if err != nil {
		return lock.Pin{}, nil, err
	}
	root := pkglock.Member{Name: serverPackage.Name, Version: chosen.version(), Wheels: chosen.wheels()}
	resolved, err := r.resolveTree(ctx, root)
	if err != nil {
		return lock.Pin{}, nil, err
	}
	files := lock.Files{pkglock.FileName: []byte(resolved.Encode())}
	pin := lock.Pin{
		Source: requested.Source.String(), Version: root.Version.String(), Digest: root.Digest(),
		Released: chosen.released(), Bins: resolved.Scripts.Bins(), Files: files.Digests(),
	}
	if len(requested.Overrides) > 0 {
		pin.Overrides = maps.Clone(requested.Overrides)
	}
	return pin, files, nil
}

// chooseServerRelease picks the release of the server's own package. uv cannot do this, because it would pick a
// different version for each range of Python versions.
func (r *resolver) chooseServerRelease(ctx context.Context) (release, error) {
	wanted := r.request.Want.Version
	if r.request.Version != "" {
		wanted = "==" + r.request.Version
	}
	specifier, ok := pep440.ParseSpecifier(wanted)
	if !ok {
		return nil, fmt.Errorf("%q is not a version of a Python package", r.request.Version)
	}
	releases, err := r.releases(ctx, r.serverPackage.Name)
	if err != nil {
		return nil, err
	}
	if len(releases) == 0 {
		return nil, remedy.With(fmt.Errorf("the index has no wheel of %s", r.serverPackage.Name),
			"mcpm builds no source distribution, since that runs its code: ask the publisher for a wheel")
	}
	// A yanked release fits only if the request names its exact version, or if it is locked already.
	fitting := slices.DeleteFunc(slices.Clone(releases), func(candidate release) bool {
		_, yanked := candidate.yanked()
		return !specifier.Allows(candidate.version()) ||
			yanked && !specifier.IsExact() && !r.history.allHave(r.serverPackage.Name, candidate.version())
	})
	if len(fitting) == 0 {
		return nil, remedy.With(
			fmt.Errorf("no release of %s%s has a wheel and is not yanked", r.serverPackage.Name, specifier),
			"Choose another version; the newest with a wheel is %s", releases[0].version())
	}
	// Among releases of equal rank, MinFunc returns the first, which is the newest.
	chosen := slices.MinFunc(fitting, func(a, b release) int { return r.rank(specifier, a) - r.rank(specifier, b) })
	return chosen, r.history.checkDigestsUnchanged(r.serverPackage.Name, chosen)
}

// rank orders the releases of the server's own package, and the lowest rank is preferred. The release that is
// already locked comes first. Next come releases that are old enough, then newer releases, and last prereleases
// that the specifier does not ask for.
func (r *resolver) rank(specifier pep440.Specifier, candidate release) int {
	if r.history.allHave(r.serverPackage.Name, candidate.version()) {
		return 0
	}
	rank := 1
	if !candidate.isOlder(r.request.Before) {
		rank++
	}
	if candidate.version().IsPrerelease() && !specifier.NamesPrerelease() {
		rank += 2
	}
	return rank
}

// resolveTree returns the tree of root, the server's own package, with the wheels and hashes of every member.
func (r *resolver) resolveTree(ctx context.Context, root pkglock.Member) (pkglock.Tree, error) {
	meta, scripts, err := r.source.inspect(ctx, root.Name, root.RepresentativeWheel())
	if err != nil {
		return pkglock.Tree{}, err
	}
	if len(scripts) == 0 {
		return pkglock.Tree{}, noScriptError(root.String())
	}
	for _, extra := range r.serverPackage.Extras {
		isExtra := func(provided string) bool { return pkgname.Normalize(provided) == extra }
		if !slices.ContainsFunc(meta.Field("Provides-Extra"), isExtra) {
			return pkglock.Tree{}, remedy.With(fmt.Errorf("%s has no extra named %s", root, extra),
				"Remove it from the server's source")
		}
	}
	t := pkglock.Tree{Python: minPython(meta.RequiresPython()), Scripts: scripts}
	err = r.source.withScratchDir(ctx, anyPython(), func(scratch scratchDir) (err error) {
		t.Python, t.Members, err = r.solve(ctx, scratch, root, t.Python)
		return err
	})
	if err != nil {
		return pkglock.Tree{}, err
	}
	for i, m := range t.Members {
		listed, err := r.release(ctx, m)
		if err != nil {
			return pkglock.Tree{}, err
		}
		if err := r.history.checkDigestsUnchanged(m.Name, listed); err != nil {
			return pkglock.Tree{}, err
		}
		listed, err = r.source.withHashes(ctx, m.Name, listed)
		if err != nil {
			return pkglock.Tree{}, err
		}
		t.Members[i].Version, t.Members[i].Wheels = listed.version(), listed.wheels()
	}
	return t, nil
}
