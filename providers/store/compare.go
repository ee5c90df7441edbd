package store

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"

	"mcpm/providers/disk"
)

var errStampChanged = errors.New("the stamp has changed")

type readBuffer [64 << 10]byte

var buffers = sync.Pool{New: func() any { return new(readBuffer) }}

// stampsMatch reports whether every entry still has its recorded [disk.Stamp], which is its size, mode, times and
// inode. It need not list any folder, because adding or removing a name changes the folder's stamp.
func stampsMatch(tree string, entries []entry) bool {
	return forEach(entries, func(e *entry) error {
		if info, err := os.Lstat(e.pathIn(tree)); err != nil || disk.StampOf(info) != e.stamp {
			return errStampChanged
		}
		return nil
	}) == nil
}

// compare checks the content of each path whose stamp has changed, or of every path if readAll is true, and updates
// the stamps. It reports whether any stamp had changed.
func compare(tree string, entries []entry, readAll bool) (bool, error) {
	installed := make(map[string]bool, len(entries))
	for _, e := range entries {
		installed[e.path] = true
	}
	var touched atomic.Bool
	err := forEach(entries, func(e *entry) error {
		info, err := os.Lstat(e.pathIn(tree))
		if errors.Is(err, fs.ErrNotExist) {
			return &AlteredError{Path: e.path, Reason: "was removed"}
		}
		if err != nil {
			return err
		}
		stamp := disk.StampOf(info)
		if stamp != e.stamp {
			touched.Store(true)
		} else if !readAll {
			return nil
		}
		if err := e.compareContent(tree, info, installed); err != nil {
			return err
		}
		e.stamp = stamp
		return nil
	})
	return touched.Load(), err
}

// compareContent returns an [*AlteredError] if the path, which info describes, differs from the entry in kind, mode or
// content. installed holds all the paths of the manifest.
func (e *entry) compareContent(tree string, info fs.FileInfo, installed map[string]bool) error {
	switch {
	case info.Mode().Type() != e.mode().Type():
		return &AlteredError{Path: e.path, Reason: "was replaced by another kind of file"}
	case !info.IsDir() && info.Size() != e.stamp.Size:
		return &AlteredError{Path: e.path, Reason: "was changed"}
	case info.Mode() != e.mode():
		return &AlteredError{Path: e.path, Reason: fmt.Sprintf("has the mode %v instead of %v", info.Mode(), e.mode())}
	case info.IsDir():
		return e.compareNames(tree, installed)
	}
	digest, err := e.hash(tree)
	if err == nil && digest != e.digest {
		return &AlteredError{Path: e.path, Reason: "was changed"}
	}
	return err
}

// compareNames returns an [*AlteredError] if the entry's folder holds a name that was not installed.
func (e *entry) compareNames(tree string, installed map[string]bool) error {
	children, err := os.ReadDir(e.pathIn(tree))
	if err != nil {
		return err
	}
	for _, child := range children {
		if name := path.Join(e.path, child.Name()); !installed[name] {
			return &AlteredError{Path: name, Reason: "was added"}
		}
	}
	return nil
}

// pathIn returns the entry's path on disk. It avoids [filepath.Join], because the paths are already clean and
// cleaning would slow every launch.
func (e *entry) pathIn(tree string) string {
	if e.path == "." {
		return tree
	}
	return tree + string(filepath.Separator) + filepath.FromSlash(e.path)
}

func (e *entry) hash(tree string) (digest [sha256.Size]byte, err error) {
	if e.mode().Type() == fs.ModeSymlink {
		target, err := os.Readlink(e.pathIn(tree))
		return linkDigest(target), err
	}
	file, err := os.Open(e.pathIn(tree))
	if err != nil {
		return digest, err
	}
	defer file.Close()
	return fileDigest(file)
}

func linkDigest(target string) [sha256.Size]byte { return sha256.Sum256([]byte(target)) }

func fileDigest(file *os.File) ([sha256.Size]byte, error) {
	buffer := buffers.Get().(*readBuffer)
	defer buffers.Put(buffer)
	hash := sha256.New()
	// Hiding the file's WriteTo method makes the copy reuse this buffer instead of allocating one.
	_, err := io.CopyBuffer(hash, struct{ io.Reader }{file}, buffer[:])
	return [sha256.Size]byte(hash.Sum(nil)), err
}

// forEach visits the entries in parallel. It returns the error of the earliest entry that failed, so that the
// outcome does not depend on timing.
func forEach(entries []entry, visit func(*entry) error) error {
	workers := runtime.GOMAXPROCS(0)
	failures := make([]error, workers)
	var group sync.WaitGroup
	for worker := range workers {
		chunk := entries[len(entries)*worker/workers : len(entries)*(worker+1)/workers]
		group.Go(func() {
			for i := 0; i < len(chunk) && failures[worker] == nil; i++ {
				failures[worker] = visit(&chunk[i])
			}
		})
	}
	group.Wait()
	return cmp.Or(failures...)
}
