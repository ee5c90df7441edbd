package pypi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/providers/pypi/pep440"
	"mcpm/spec/remedy"
)

// The files through which uv is told what to do.
const (
	wantedFile    = "wanted.txt"
	overridesFile = "overrides.txt"
	// pinsFile holds versions: to prefer when resolving, to keep to when installing.
	pinsFile = "pins.txt"
)

// maxFloors bounds how many lowest Pythons are tried for one tree.
const maxFloors = 12

// solve returns the members of root's tree, without their wheels, and the lowest
// Python that they are for. That is above python only if a dependency demands it.
func (r *resolver) solve(
	ctx context.Context, w workshop, root member, python pep440.Version,
) (pep440.Version, []member, error) {
	overrides, err := overrideLines(r.top, r.request.Want.Overrides)
	if err != nil {
		return python, nil, err
	}
	if err := w.write(map[string][]string{
		wantedFile: {r.top.requirement(root.version.String())}, overridesFile: overrides,
	}); err != nil {
		return python, nil, err
	}
	var first refusal
	for attempts, more := 0, true; more && attempts < maxFloors; attempts++ {
		members, err := r.solveFor(ctx, w, python)
		refused, ok := errors.AsType[refusal](err)
		if !ok {
			return python, members, err
		}
		first = cmp.Or(first, refused)
		python, more = r.floorAbove(python)
	}
	return python, nil, remedy.With(fmt.Errorf("uv cannot resolve %s: %w", root, first),
		"mcpm takes only wheels from an index, never source, git or URL dependencies: choose another version, or set "+
			"the server's overrides")
}

// solveFor runs uv until it has been told of the older releases of each fresh
// package that it chose. uv's own cut-off would fail where nothing older fits;
// a preference gives way.
func (r *resolver) solveFor(ctx context.Context, w workshop, python pep440.Version) ([]member, error) {
	preferred := r.history.agreed()
	told := map[string]bool{r.top.name: true}
	for {
		members, err := r.compile(ctx, w, python, preferred)
		if err != nil {
			return nil, err
		}
		known := len(preferred)
		for _, m := range members {
			if told[m.name] || r.history.agrees(m.name, m.version) {
				continue
			}
			older, err := r.alternatives(ctx, m)
			if err != nil {
				return nil, err
			}
			preferred, told[m.name] = append(preferred, older...), len(older) > 0
		}
		if len(preferred) == known {
			return members, nil
		}
	}
}

// alternatives returns the releases that are old enough, if the chosen one is not.
func (r *resolver) alternatives(ctx context.Context, chosen member) ([]member, error) {
	listed, err := r.release(ctx, chosen)
	if err != nil || listed.isOlder(r.request.Before) {
		return nil, err
	}
	releases, err := r.releases(ctx, chosen.name)
	var older []member
	for _, candidate := range releases {
		_, yanked := candidate.yanked()
		if !yanked && candidate.isOlder(r.request.Before) &&
			(chosen.version.IsPrerelease() || !candidate.version().IsPrerelease()) {
			older = append(older, member{name: chosen.name, version: candidate.version()})
		}
	}
	return older, err
}

func (r *resolver) compile(
	ctx context.Context, w workshop, python pep440.Version, preferred []member,
) ([]member, error) {
	// uv prefers the versions that it finds in its output file.
	if err := w.write(map[string][]string{pinsFile: requirements(preferred)}); err != nil {
		return nil, err
	}
	err := w.uvPip(ctx, r, "compile", wantedFile, "--overrides", overridesFile, "--output-file", pinsFile,
		"--universal", "--python", w.python.Path, "--python-version", python.String(), "--no-header", "--no-annotate")
	if err != nil {
		return nil, err
	}
	output, err := os.ReadFile(filepath.Join(w.dir, pinsFile))
	if err != nil {
		return nil, err
	}
	var members []member
	for line := range strings.Lines(string(output)) {
		m, ok := parseRequirement(strings.TrimSpace(line))
		if !ok {
			return nil, remedy.With(fmt.Errorf("uv chose %q, which is not a release on an index", line),
				"Choose another version of the server")
		}
		members = append(members, m)
	}
	slices.SortFunc(members, compareMembers)
	return members, nil
}
