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
	"mcpm/providers/pypi/pkglock"
	"mcpm/spec/remedy"
)

// mcpm passes requirements to uv in these files.
const (
	// wantedFile names the server's own package.
	wantedFile    = "wanted.txt"
	overridesFile = "overrides.txt"
	// pinsFile lists versions. uv prefers them when resolving, and must keep to them when installing.
	pinsFile = "pins.txt"
)

// maxPythonAttempts limits how many minimum Python versions are tried for one tree.
const maxPythonAttempts = 12

// solve returns the lowest Python version for which the tree of root, the server's own package, resolves. It also
// returns the tree's members without their wheels. It starts at the version python, and goes higher only if a
// dependency requires that.
func (r *resolver) solve(
	ctx context.Context, scratch scratchDir, root pkglock.Member, python pep440.Version,
) (pep440.Version, []pkglock.Member, error) {
	overrides, err := overrideLines(r.serverPackage, r.request.Want.Overrides)
	if err != nil {
		return python, nil, err
	}
	err = scratch.write(map[string][]string{
		wantedFile: {r.serverPackage.Requirement(root.Version.String())}, overridesFile: overrides,
	})
	if err != nil {
		return python, nil, err
	}
	var firstErr programError
	for attempts, hasNextPython := 0, true; hasNextPython && attempts < maxPythonAttempts; attempts++ {
		members, err := r.solveFor(ctx, scratch, python)
		uvErr, ok := errors.AsType[programError](err)
		if !ok {
			return python, members, err
		}
		firstErr = cmp.Or(firstErr, uvErr)
		python, hasNextPython = r.nextMinPython(python)
	}
	return python, nil, remedy.With(fmt.Errorf("uv cannot resolve %s: %w", root, firstErr),
		"mcpm takes only wheels from an index, never source, git or URL dependencies: choose another version, set "+
			"the server's overrides, or build the missing wheel and put it on an index of your own")
}

// solveFor resolves the tree for one Python version. Whenever uv chooses a release that is too new, solveFor marks
// that package's older releases as preferred and runs uv again. uv's own cut-off option is not used, because it
// fails when no older release fits.
func (r *resolver) solveFor(ctx context.Context, scratch scratchDir, python pep440.Version) ([]pkglock.Member, error) {
	preferred := r.history.commonMembers()
	hasPreference := map[string]bool{r.serverPackage.Name: true}
	for {
		members, err := r.pipCompile(ctx, scratch, python, preferred)
		if err != nil {
			return nil, err
		}
		countBefore := len(preferred)
		for _, m := range members {
			if hasPreference[m.Name] || r.history.allHave(m.Name, m.Version) {
				continue
			}
			older, err := r.olderReleases(ctx, m)
			if err != nil {
				return nil, err
			}
			preferred, hasPreference[m.Name] = append(preferred, older...), len(older) > 0
		}
		if len(preferred) == countBefore {
			return members, nil
		}
	}
}

// olderReleases returns the package's releases that predate the request's Before time, or nothing if the chosen
// release already does.
func (r *resolver) olderReleases(ctx context.Context, chosen pkglock.Member) ([]pkglock.Member, error) {
	listed, err := r.release(ctx, chosen)
	if err != nil || listed.isOlder(r.request.Before) {
		return nil, err
	}
	releases, err := r.releases(ctx, chosen.Name)
	var older []pkglock.Member
	for _, candidate := range releases {
		_, yanked := candidate.yanked()
		if !yanked && candidate.isOlder(r.request.Before) &&
			(chosen.Version.IsPrerelease() || !candidate.version().IsPrerelease()) {
			older = append(older, pkglock.Member{Name: chosen.Name, Version: candidate.version()})
		}
	}
	return older, err
}

// pipCompile runs "uv pip compile" once, for all platforms, and returns the releases that uv chose. uv keeps to the
// preferred releases where they fit.
func (r *resolver) pipCompile(
	ctx context.Context, scratch scratchDir, python pep440.Version, preferred []pkglock.Member,
) ([]pkglock.Member, error) {
	// uv prefers the versions that it finds in its output file.
	if err := scratch.write(map[string][]string{pinsFile: pkglock.Requirements(preferred)}); err != nil {
		return nil, err
	}
	err := scratch.uvPip(ctx, r, "compile", wantedFile, "--overrides", overridesFile, "--output-file", pinsFile,
		"--universal", "--python", scratch.python.Path, "--python-version", python.String(), "--no-header", "--no-annotate")
	if err != nil {
		return nil, err
	}
	output, err := os.ReadFile(filepath.Join(scratch.dir, pinsFile))
	if err != nil {
		return nil, err
	}
	var members []pkglock.Member
	for line := range strings.Lines(string(output)) {
		m, ok := pkglock.ParseRequirement(strings.TrimSpace(line))
		if !ok {
			return nil, remedy.With(fmt.Errorf("uv chose %q, which is not a release on an index", line),
				"Choose another version of the server")
		}
		members = append(members, m)
	}
	slices.SortFunc(members, pkglock.CompareMembers)
	return members, nil
}
