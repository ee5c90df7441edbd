package pypi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"mcpm/providers/pypi/pkglock"
	"mcpm/providers/pypi/pkgname"
	"mcpm/providers/pypi/wheelfile"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

// Install creates a virtual environment in dir for a Python that is new enough, and installs the locked wheels that
// this platform needs. On failure it leaves dir empty.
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
	if err := s.withScratchDir(ctx, locked.Python, func(scratch scratchDir) error {
		return i.install(ctx, scratch, pin, dir)
	}); err != nil {
		return errors.Join(err, os.RemoveAll(filepath.Join(dir, environmentDir)),
			os.RemoveAll(filepath.Join(dir, launcherDir)))
	}
	progress(len(locked.Members), len(locked.Members))
	return nil
}

// installer is the state of one call to Install. It is also the [catalog] from which uv gets packages in that call,
// through the methods list, metadata and send. It offers only the locked wheels.
type installer struct {
	source *Source
	tree   pkglock.Tree
	// root is the server's own package.
	root     pkglock.Member
	progress source.Progress

	mu         sync.Mutex
	unpacked   wheelfile.Size
	wheelsSent int
	// scripts holds the locked scripts that the server's wheel for this platform has.
	scripts wheelfile.Scripts
}

// install fills dir with the virtual environment, its bytecode and the launchers.
func (i *installer) install(ctx context.Context, scratch scratchDir, pin lock.Pin, dir string) error {
	serverPackage, _ := pkgname.ParseSource(pin.Source)
	overrides, err := overrideLines(serverPackage, pin.Overrides)
	if err != nil {
		return invalidLockError(lock.FileName, err)
	}
	err = scratch.write(map[string][]string{
		wantedFile: {serverPackage.Requirement(pin.Version)}, overridesFile: overrides,
		pinsFile: pkglock.Requirements(i.tree.Members),
	})
	if err != nil {
		return err
	}
	environment := filepath.Join(dir, environmentDir)
	if err := i.populate(ctx, scratch, environment); err != nil {
		return err
	}
	if err := scratch.compileBytecode(ctx, environment); err != nil {
		return err
	}
	return writeLaunchers(dir, scratch.python, i.scripts)
}

// populate creates the environment and installs the wheels. uv follows the wheels' own requirements, so a
// requirement that the lock lacks is an error. The environment's interpreter must not be started afterwards,
// because that would run the packages' .pth files.
func (i *installer) populate(ctx context.Context, scratch scratchDir, environment string) error {
	_, err := scratch.uv(ctx, "venv", "--quiet", "--offline", "--no-project", "--relocatable", "--python",
		scratch.python.Path, environment)
	if err != nil {
		return fmt.Errorf("making a virtual environment: %w", err)
	}
	err = scratch.uvPip(ctx, i, "install", "--python", environment, "--prerelease=allow",
		"--requirement", wantedFile, "--constraint", pinsFile, "--override", overridesFile)
	if uvErr, ok := errors.AsType[programError](err); ok {
		return remedy.With(fmt.Errorf("the locked wheels are not enough to install %s for %s on this platform: %w", i.root,
			scratch.python.Kind, uvErr),
			"If the lock lacks a package, restore it from git; if a package has no wheel for this machine, use another "+
				"Python or version")
	}
	return err
}

func (i *installer) list(_ context.Context, project string) ([]indexFile, error) {
	var files []indexFile
	for _, m := range i.tree.Members {
		if m.Name == project {
			for _, w := range m.Wheels {
				files = append(files, indexFile{Wheel: w})
			}
		}
	}
	if files == nil {
		return nil, errNoProject
	}
	return files, nil
}

func (i *installer) metadata(ctx context.Context, project string, f indexFile) (wheelfile.Metadata, error) {
	return i.source.metadataOf(ctx, project, f)
}

// checkScripts compares the console scripts in the lock with the scripts in the wheel, so that an edited lock cannot
// get a launcher for anything else.
func (i *installer) checkScripts(ctx context.Context, w pkglock.Wheel) error {
	_, scripts, err := i.source.inspect(ctx, i.root.Name, w)
	if err != nil {
		return err
	}
	confirmed, ok := scripts.Confirm(i.tree.Scripts)
	if !ok {
		return invalidLockError(pkglock.FileName, fmt.Errorf("its programs are not those in %s", w.Filename))
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	i.scripts = confirmed
	return nil
}

func (i *installer) send(ctx context.Context, project string, f indexFile, to io.Writer) error {
	if project == i.root.Name {
		if err := i.checkScripts(ctx, f.Wheel); err != nil {
			return err
		}
	}
	return i.source.readWheel(ctx, project, f.Wheel, func(content *wheelfile.Archive) error {
		if err := i.countWheel(content.Size); err != nil {
			return err
		}
		return content.Repack(to)
	})
}

// countWheel reports progress for one more wheel, and fails if the wheels so far exceed the limits on size.
func (i *installer) countWheel(size wheelfile.Size) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.progress(i.wheelsSent, len(i.tree.Members))
	i.wheelsSent++
	return i.unpacked.Add(size)
}
