package pypi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"mcpm/providers/pypi/pep440"
	"mcpm/providers/pypi/pkglock"
	"mcpm/providers/pypi/pkgname"
	"mcpm/providers/pypi/wheelfile"
	"mcpm/providers/source"
	"mcpm/spec/remedy"
)

// resolver is the state of one call to Resolve. It is also the [catalog] from which uv gets packages in that call,
// through the methods list, metadata and send.
type resolver struct {
	source        *Source
	request       source.Request
	serverPackage pkgname.ServerPackage
	// history holds the server's earlier locked trees.
	history history

	mu sync.Mutex
	// minPythons holds the minimum Python versions of the wheels that uv was shown, sorted.
	minPythons []pep440.Version
}

// oldestPython returns the version that every lock is first resolved for, so that no lock depends on the machine's
// Python.
func oldestPython() pep440.Version { return pep440.Release(3, 10) }

// minPython returns the lowest Python version to lock for, given a Requires-Python field.
func minPython(requiresPython string) pep440.Version {
	specifier, _ := pep440.ParseSpecifier(requiresPython)
	return specifier.Floor(oldestPython())
}

// recordMinPython adds the lower bound of a wheel's Requires-Python field to minPythons.
func (r *resolver) recordMinPython(requiresPython string) {
	floor := minPython(requiresPython)
	r.mu.Lock()
	defer r.mu.Unlock()
	if i, found := slices.BinarySearchFunc(r.minPythons, floor, pep440.Version.Compare); !found {
		r.minPythons = slices.Insert(r.minPythons, i, floor)
	}
}

// nextMinPython returns the next higher Python version with which uv would have more wheels to choose from.
func (r *resolver) nextMinPython(python pep440.Version) (pep440.Version, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.minPythons, func(floor pep440.Version) bool { return floor.Compare(python) > 0 })
	if i < 0 {
		return python, false
	}
	return r.minPythons[i], true
}

// releases returns a project's releases with the wheels that would be locked, newest first.
func (r *resolver) releases(ctx context.Context, name string) ([]release, error) {
	p, err := r.source.project(ctx, name)
	if err != nil {
		return nil, err
	}
	if err := p.checkQuarantine(); err != nil {
		return nil, err
	}
	releases := make([]release, len(p.releases))
	for i, listed := range p.releases {
		releases[i] = r.history.onlyLockedWheels(name, listed)
	}
	return releases, nil
}

// release returns the index's record of a release that uv chose.
func (r *resolver) release(ctx context.Context, m pkglock.Member) (release, error) {
	p, err := r.source.project(ctx, m.Name)
	if err != nil {
		return nil, err
	}
	listed := p.release(m.Version)
	if listed == nil {
		return nil, fmt.Errorf("uv chose %s, which the index does not list", m)
	}
	return r.history.onlyLockedWheels(m.Name, listed), nil
}

func (r *resolver) list(ctx context.Context, project string) ([]indexFile, error) {
	releases, err := r.releases(ctx, project)
	if err != nil {
		return nil, err
	}
	files, lastSeen := slices.Concat(releases...), ""
	for _, f := range files {
		if f.requiresPython != lastSeen {
			lastSeen = f.requiresPython
			r.recordMinPython(lastSeen)
		}
	}
	p, err := r.source.project(ctx, project)
	if err != nil {
		return nil, err
	}
	return append(files, p.sourceOnly...), nil
}

func (r *resolver) metadata(ctx context.Context, project string, f indexFile) (wheelfile.Metadata, error) {
	meta, err := r.source.metadataOf(ctx, project, f)
	r.recordMinPython(meta.RequiresPython())
	return meta, err
}

func (r *resolver) send(context.Context, string, indexFile, io.Writer) error {
	return remedy.With(errors.New("uv asked for a whole wheel in order to resolve"), "Upgrade uv")
}
