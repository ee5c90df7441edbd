package pypi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

// Install makes a virtual environment in dir for the Python on the PATH, with
// the locked wheels that this platform needs. If it fails, dir is empty again.
func (s *Source) Install(
	ctx context.Context, pin lock.Pin, files lock.Files, dir string, progress source.Progress,
) error {
	locked, root, err := pinnedTree(pin, files)
	if err != nil {
		return err
	}
	dir, err = filepath.Abs(dir)
	if err != nil {
		return err
	}
	if progress == nil {
		progress = func(int, int) {}
	}
	i := &installer{source: s, tree: locked, root: root, progress: progress}
	if err := s.inWorkshop(ctx, func(w workshop) error { return i.install(ctx, w, pin, dir) }); err != nil {
		return errors.Join(err, os.RemoveAll(filepath.Join(dir, environmentDir)),
			os.RemoveAll(filepath.Join(dir, launcherDir)))
	}
	progress(len(locked.members), len(locked.members))
	return nil
}

// installer is the state of one call to Install, and the [catalog] that uv sees
// in it: the locked wheels and nothing else.
type installer struct {
	source   *Source
	tree     tree
	root     member
	progress source.Progress

	mu       sync.Mutex
	unpacked extent
	sent     int
}

func (i *installer) install(ctx context.Context, w workshop, pin lock.Pin, dir string) error {
	if w.python.version().Compare(i.tree.python) < 0 {
		return remedy.With(fmt.Errorf("%s needs Python %s or newer, but %s is %s", i.root, i.tree.python, w.python.Path,
			w.python.version()),
			"Put a newer %s first on the PATH, and run \"mcpm apply\" again", pythonName())
	}
	top, _ := parseSource(pin.Source)
	overrides, err := overrideLines(top, pin.Overrides)
	if err != nil {
		return badLock(lock.FileName, err)
	}
	err = w.write(map[string][]string{
		wantedFile: {top.requirement(pin.Version)}, overridesFile: overrides, pinsFile: requirements(i.tree.members),
	})
	if err != nil {
		return err
	}
	environment := filepath.Join(dir, environmentDir)
	if err := i.populate(ctx, w, environment); err != nil {
		return err
	}
	if err := w.compile(ctx, environment); err != nil {
		return err
	}
	return writeLaunchers(dir, w.python, i.tree.scripts)
}

// populate has uv follow the wheels' own requirements, so that one which the
// lock lacks is an error. Once there are packages in the environment its
// interpreter is not started, for that would run their .pth files.
func (i *installer) populate(ctx context.Context, w workshop, environment string) error {
	if _, err := w.uv(ctx, "venv", "--quiet", "--offline", "--no-project", "--relocatable", "--python", w.python.Path,
		environment); err != nil {
		return fmt.Errorf("making a virtual environment: %w", err)
	}
	err := w.uvPip(ctx, i, "install", "--python", environment, "--prerelease=allow",
		"--requirement", wantedFile, "--constraint", pinsFile, "--override", overridesFile)
	if refused, ok := errors.AsType[refusal](err); ok {
		return remedy.With(fmt.Errorf("the locked wheels do not make a whole %s for %s on this platform: %w", i.root,
			w.python.Kind, refused),
			"If the lock lacks a package, restore it from git; if a package has no wheel for this machine, use another "+
				"Python or version")
	}
	return err
}

func (i *installer) list(_ context.Context, project string) ([]file, error) {
	var files []file
	for _, m := range i.tree.members {
		if m.name == project {
			for _, w := range m.wheels {
				files = append(files, file{wheel: w})
			}
		}
	}
	if files == nil {
		return nil, errNoProject
	}
	return files, nil
}

func (i *installer) metadata(ctx context.Context, project string, f file) (metadata, error) {
	return i.source.metadataOf(ctx, project, f)
}

// checkScripts proves the lock's scripts, since the launchers call what those name.
func (i *installer) checkScripts(ctx context.Context, w wheel) error {
	_, found, err := i.source.inspect(ctx, i.root.name, w)
	if err == nil && !maps.Equal(found, i.tree.scripts) {
		return badLock(lockFileName, fmt.Errorf("its programs are not those in %s", w.filename))
	}
	return err
}

func (i *installer) send(ctx context.Context, project string, f file, to io.Writer) error {
	if project == i.root.name {
		if err := i.checkScripts(ctx, f.wheel); err != nil {
			return err
		}
	}
	return i.source.readWheel(ctx, project, f.wheel, func(content *archive) error {
		if err := i.count(content.extent); err != nil {
			return err
		}
		return content.repack(to)
	})
}

func (i *installer) count(more extent) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.progress(i.sent, len(i.tree.members))
	i.sent++
	return i.unpacked.add(more)
}
