package npm

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"mcpm/providers/npm/pkglock"
	"mcpm/providers/npm/scripts"
	"mcpm/providers/npm/tgz"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/printable"
)

// Install unpacks the packages that apply to this machine into dir. A tarball that differs from the lock is never
// unpacked, and causes a [*source.DigestError].
func (s *Source) Install(
	ctx context.Context, pin lock.Pin, files lock.Files, dir string, progress source.Progress,
) error {
	locked, err := pinnedTree(pin, files)
	if err != nil {
		return err
	}
	keys, err := locked.Installable(pkglock.ThisPlatform())
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	job := &installation{source: s, tree: locked, root: root, progress: progress}
	// A key is a package's folder, such as node_modules/a/node_modules/b. levels groups the keys by their depth.
	levels := map[int][]string{}
	for _, key := range keys {
		if !locked[key].InBundle {
			levels[pkglock.Depth(key)] = append(levels[pkglock.Depth(key)], key)
			job.total++
		}
	}
	job.reportProgress(0)
	for _, level := range slices.Sorted(maps.Keys(levels)) {
		if err := job.installLevel(ctx, levels[level]); err != nil {
			return err
		}
	}
	return job.installBins(keys)
}

// installation is the state of one call to [Source.Install].
type installation struct {
	source *Source
	tree   pkglock.Tree
	root   *os.Root
	budget tgz.Budget

	mu          sync.Mutex
	progress    source.Progress
	done, total int
}

// installLevel unpacks the packages at one depth of nesting. The packages that contain them must be unpacked already.
func (in *installation) installLevel(ctx context.Context, keys []string) error {
	if err := in.makeFolders(keys); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelPackages)
	for _, key := range keys {
		group.Go(func() error { return in.installPackage(ctx, key) })
	}
	return group.Wait()
}

// makeFolders creates each package's folder, after removing anything that an outer tarball put at that path. On a
// file system that ignores case, this also removes a name that differs only in case.
func (in *installation) makeFolders(keys []string) error {
	for _, key := range keys {
		if err := errors.Join(in.root.RemoveAll(key), in.root.MkdirAll(path.Dir(key), 0o755)); err != nil {
			return err
		}
	}
	for _, key := range keys {
		err := in.root.Mkdir(key, 0o755)
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("this file system cannot tell %s from another package's folder; set MCPM_HOME to a folder "+
				"on a case-sensitive one", key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// installPackage unpacks one package's tarball into its existing folder, and checks that it is the locked package.
func (in *installation) installPackage(ctx context.Context, key string) error {
	if err := in.source.installLimit.Acquire(ctx, 1); err != nil {
		return err
	}
	defer in.source.installLimit.Release(1)

	pkg := in.tree.PackageAt(key)
	tarball, err := in.source.openTarball(ctx, pkg)
	if err != nil {
		return err
	}
	defer tarball.Close()
	folder, err := in.root.OpenRoot(key)
	if err != nil {
		return err
	}
	defer folder.Close()
	err = tgz.Unpack(ctx, tarball, folder, &in.budget)
	if err == nil {
		err = tgz.CheckIdentity(folder, pkg)
	}
	if err != nil {
		return unpackError(pkg, err)
	}
	in.reportProgress(1)
	return nil
}

func unpackError(p source.Package, err error) error {
	// The error may contain a path that the package's author chose, so it is made printable.
	if _, isPathError := errors.AsType[*fs.PathError](err); isPathError {
		return fmt.Errorf("cannot unpack %s: %s; if the disk is not full, choose another version", pkglock.Label(p),
			printable.Line(err.Error()))
	}
	return fmt.Errorf("cannot unpack %s: %w; choose another version, with overrides if it is a dependency",
		pkglock.Label(p), err)
}

// reportProgress adds to the number of packages that are installed, and reports the new total.
func (in *installation) reportProgress(packages int) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.done += packages
	if in.progress != nil {
		in.progress(in.done, in.total)
	}
}

// Scripts lists the install scripts of the allowed packages in the tree that [Source.Install] put in dir.
func Scripts(pin lock.Pin, files lock.Files, dir string, allowed []string) ([]scripts.Script, error) {
	locked, err := pinnedTree(pin, files)
	if err != nil {
		return nil, err
	}
	return scripts.List(locked, dir, allowed)
}
