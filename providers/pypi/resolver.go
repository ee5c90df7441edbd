package pypi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"mcpm/providers/pypi/pep440"
	"mcpm/providers/source"
	"mcpm/spec/remedy"
)

// resolver is the state of one call to Resolve, and the [catalog] that uv sees in it.
type resolver struct {
	source  *Source
	request source.Request
	top     topPackage
	history history

	mu sync.Mutex
	// floors is the lowest Pythons of the wheels that uv was shown, sorted.
	floors []pep440.Version
}

// oldestPython is where every lock starts, so that none depends on its machine.
func oldestPython() pep440.Version { return pep440.Release(3, 10) }

// pythonFloor returns the lowest Python to lock for, given a Requires-Python.
func pythonFloor(requiresPython string) pep440.Version {
	specifier, _ := pep440.ParseSpecifier(requiresPython)
	return specifier.Floor(oldestPython())
}

func (r *resolver) noteFloor(requiresPython string) {
	floor := pythonFloor(requiresPython)
	r.mu.Lock()
	defer r.mu.Unlock()
	if at, found := slices.BinarySearchFunc(r.floors, floor, pep440.Version.Compare); !found {
		r.floors = slices.Insert(r.floors, at, floor)
	}
}

// floorAbove returns the next Python with which uv would have more wheels to choose from.
func (r *resolver) floorAbove(python pep440.Version) (pep440.Version, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := slices.IndexFunc(r.floors, func(floor pep440.Version) bool { return floor.Compare(python) > 0 })
	if at < 0 {
		return python, false
	}
	return r.floors[at], true
}

// releases returns a project's releases as they would be locked, the newest first.
func (r *resolver) releases(ctx context.Context, name string) ([]release, error) {
	p, err := r.source.project(ctx, name)
	if err != nil {
		return nil, err
	}
	releases := make([]release, len(p.releases))
	for i, listed := range p.releases {
		releases[i] = r.history.narrow(name, listed)
	}
	return releases, nil
}

// release returns one that uv has chosen.
func (r *resolver) release(ctx context.Context, m member) (release, error) {
	p, err := r.source.project(ctx, m.name)
	if err != nil {
		return nil, err
	}
	listed := p.release(m.version)
	if listed == nil {
		return nil, fmt.Errorf("uv chose %s, which the index does not list", m)
	}
	return r.history.narrow(m.name, listed), nil
}

func (r *resolver) list(ctx context.Context, project string) ([]file, error) {
	releases, err := r.releases(ctx, project)
	files, noted := slices.Concat(releases...), ""
	for _, f := range files {
		if f.requiresPython != noted {
			noted = f.requiresPython
			r.noteFloor(noted)
		}
	}
	return files, err
}

func (r *resolver) metadata(ctx context.Context, project string, f file) (metadata, error) {
	about, err := r.source.metadataOf(ctx, project, f)
	r.noteFloor(about.requiresPython())
	return about, err
}

func (r *resolver) send(context.Context, string, file, io.Writer) error {
	return remedy.With(errors.New("uv asked for a whole wheel in order to resolve"), "Upgrade uv")
}
