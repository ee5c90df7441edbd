package pypi

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"mcpm/providers/pypi/pep440"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

// Resolve chooses a version and locks its tree for all platforms. A wheel that
// an earlier tree holds with other bytes is a [*source.DigestError].
func (s *Source) Resolve(ctx context.Context, request source.Request) (lock.Pin, lock.Files, error) {
	want := request.Want
	if err := CheckPackage(want); err != nil {
		return lock.Pin{}, nil, err
	}
	top, _ := parseSource(sourcePrefix + want.Source.Name)
	if s.offline {
		return lock.Pin{}, nil, fmt.Errorf("%s has to be resolved: %w", top.name, source.ErrOffline)
	}
	r := &resolver{source: s, request: request, top: top, history: readHistory(request.Earlier)}
	chosen, err := r.chooseTop(ctx)
	if err != nil {
		return lock.Pin{}, nil, err
	}
	root := member{name: top.name, version: chosen.version(), wheels: chosen.wheels()}
	resolved, err := r.resolveTree(ctx, root)
	if err != nil {
		return lock.Pin{}, nil, err
	}
	files := lock.Files{lockFileName: []byte(resolved.encode())}
	pin := lock.Pin{
		Source: want.Source.String(), Version: root.version.String(), Digest: root.digest(),
		Released: chosen.released(), Bins: resolved.scripts.bins(), Files: files.Digests(),
	}
	if len(want.Overrides) > 0 {
		pin.Overrides = maps.Clone(want.Overrides)
	}
	return pin, files, nil
}

// chooseTop is not left to uv, which would take one version for each range of Pythons.
func (r *resolver) chooseTop(ctx context.Context) (release, error) {
	wanted := r.request.Want.Version
	if r.request.Version != "" {
		wanted = "==" + r.request.Version
	}
	specifier, ok := pep440.ParseSpecifier(wanted)
	if !ok {
		return nil, fmt.Errorf("%q is not a version of a Python package", r.request.Version)
	}
	releases, err := r.releases(ctx, r.top.name)
	if err != nil {
		return nil, err
	}
	if len(releases) == 0 {
		return nil, remedy.With(fmt.Errorf("the index has no wheel of %s with a SHA-256", r.top.name),
			"mcpm builds no source distribution, since that runs its code: ask the publisher for a wheel")
	}
	fitting := slices.DeleteFunc(slices.Clone(releases), func(candidate release) bool {
		_, yanked := candidate.yanked()
		return !specifier.Allows(candidate.version()) ||
			yanked && !specifier.IsExact() && !r.history.agrees(r.top.name, candidate.version())
	})
	if len(fitting) == 0 {
		return nil, remedy.With(fmt.Errorf("no release of %s%s has a wheel and is not yanked", r.top.name, specifier),
			"Choose another version; the newest with a wheel is %s", releases[0].version())
	}
	// Among equals this takes the first, which is the newest.
	chosen := slices.MinFunc(fitting, func(a, b release) int { return r.rank(specifier, a) - r.rank(specifier, b) })
	return chosen, r.history.checkSameBytes(r.top.name, chosen)
}

// rank is lowest for the releases of the top package that are most wanted.
func (r *resolver) rank(specifier pep440.Specifier, candidate release) int {
	if r.history.agrees(r.top.name, candidate.version()) {
		return 0
	}
	rank := 1
	if !candidate.isOlder(r.request.Before) {
		rank++
	}
	if candidate.version().IsPrerelease() && !specifier.InvitesPrereleases() {
		rank += 2
	}
	return rank
}

func (r *resolver) resolveTree(ctx context.Context, root member) (tree, error) {
	about, found, err := r.source.inspect(ctx, root.name, root.specimen())
	if err != nil {
		return tree{}, err
	}
	if len(found) == 0 {
		return tree{}, noScriptError(root.String())
	}
	for _, extra := range r.top.extras {
		if !slices.ContainsFunc(about.field("Provides-Extra"), func(provided string) bool {
			return normalize(provided) == extra
		}) {
			return tree{}, remedy.With(fmt.Errorf("%s has no extra named %s", root, extra),
				"Remove it from the server's source")
		}
	}
	t := tree{python: pythonFloor(about.requiresPython()), scripts: found}
	err = r.source.inWorkshop(ctx, func(w workshop) (err error) {
		t.python, t.members, err = r.solve(ctx, w, root, t.python)
		return err
	})
	if err != nil {
		return tree{}, err
	}
	for i, m := range t.members {
		listed, err := r.release(ctx, m)
		if err != nil {
			return tree{}, err
		}
		if err := r.history.checkSameBytes(m.name, listed); err != nil {
			return tree{}, err
		}
		t.members[i].version, t.members[i].wheels = listed.version(), listed.wheels()
	}
	return t, nil
}
