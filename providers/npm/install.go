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

	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/printable"
)

// Install unpacks the packages that belong on this machine into dir. Bytes
// other than the locked ones are a [*source.DigestError], and are never unpacked.
func (s *Source) Install(
	ctx context.Context, pin lock.Pin, files lock.Files, dir string, progress source.Progress,
) error {
	locked, err := pinnedTree(pin, files)
	if err != nil {
		return err
	}
	keys, err := locked.installable(thisPlatform())
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	job := &installation{source: s, tree: locked, root: root, progress: progress}
	levels := map[int][]string{}
	for _, key := range keys {
		if !locked[key].InBundle {
			levels[depth(key)] = append(levels[depth(key)], key)
			job.total++
		}
	}
	job.advance(0)
	for _, level := range slices.Sorted(maps.Keys(levels)) {
		if err := job.installLevel(ctx, levels[level]); err != nil {
			return err
		}
	}
	return job.installBins(keys)
}

// installation is one run of [Source.Install].
type installation struct {
	source *Source
	tree   tree
	root   *os.Root
	spent  budget

	mu          sync.Mutex
	progress    source.Progress
	done, total int
}

// installLevel unpacks packages that are nested equally deep, after those that hold them.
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

// makeFolders first removes whatever an outer tarball put in each one's place.
// Leaving the match to the file system covers every spelling that it equates.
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
				"on one that minds case", key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (in *installation) installPackage(ctx context.Context, key string) error {
	if err := in.source.installing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer in.source.installing.Release(1)

	p := in.tree.pkg(key)
	tarball, err := in.source.openTarball(ctx, p)
	if err != nil {
		return err
	}
	defer tarball.Close()
	folder, err := in.root.OpenRoot(key)
	if err != nil {
		return err
	}
	defer folder.Close()
	err = unpack(ctx, tarball, folder, &in.spent)
	if err == nil {
		err = checkIdentity(folder, p)
	}
	if err != nil {
		return unpackError(p, err)
	}
	in.advance(1)
	return nil
}

func unpackError(p source.Package, err error) error {
	// The error may hold a path that the package's author chose.
	if _, onDisk := errors.AsType[*fs.PathError](err); onDisk {
		return fmt.Errorf("cannot unpack %s: %s; if the disk is not full, choose another version", label(p),
			printable.Line(err.Error()))
	}
	return fmt.Errorf("cannot unpack %s: %w; choose another version, with overrides if it is a dependency", label(p), err)
}

func (in *installation) advance(packages int) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.done += packages
	if in.progress != nil {
		in.progress(in.done, in.total)
	}
}
