package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"sync"

	"mcpm/providers/disk"
)

// restorer puts the installed files of a copy back. Another instance of the server may be at work in there, confined
// and hostile, so every change goes through a root that no link leads out of.
type restorer struct {
	original slot
	tree     *os.Root
	index    index
	aside    *aside
	// remade holds the folders that had to be made again.
	remade map[string]bool
	// rewrote says that a file may not be on the disk yet.
	rewrote bool
}

func restore(original slot, installed *manifest, current slot, aside *aside) error {
	m, err := readManifest(current.manifest())
	if err != nil {
		m = installed.writable()
	}
	touched, filesTouched := touchedPaths(current.tree(), m)
	if len(touched) == 0 {
		return nil
	}
	since, err := current.fileClock()
	if err != nil {
		return err
	}
	tree, err := current.openTree()
	if err != nil {
		return err
	}
	defer tree.Close()
	r := restorer{original: original, tree: tree, index: newIndex(m), aside: aside, remade: map[string]bool{}}
	for i := range m.entries {
		if e := &m.entries[i]; touched[e.path] || r.remade[path.Dir(e.path)] {
			if err := r.restore(e); err != nil {
				return err
			}
		}
	}
	// To list again the few folders that a server saves in costs less than to write a manifest.
	if !filesTouched && !r.rewrote {
		return nil
	}
	m.noteRead(r.rewrote)
	return current.publish(m, since)
}

// touchedPaths returns those whose stamps do not prove them unchanged, and whether any of those is not a folder.
func touchedPaths(tree string, m *manifest) (touched map[string]bool, files bool) {
	var mutex sync.Mutex
	touched, trusted := map[string]bool{}, m.stampsSuffice()
	_ = forEach(m.entries, func(e *entry) error {
		if info, err := os.Lstat(e.in(tree)); err != nil || !trusted || disk.StampOf(info) != e.stamp {
			mutex.Lock()
			defer mutex.Unlock()
			touched[e.path], files = true, files || !e.mode().IsDir()
		}
		return nil
	})
	return touched, files
}

// openTree opens a copy, whose mode the server may have changed. A confined server cannot replace the folder itself,
// but one that was not confined may have, before it was.
func (s slot) openTree() (*os.Root, error) {
	info, err := os.Lstat(s.tree())
	switch {
	case err != nil:
		return nil, err
	case !info.IsDir():
		return nil, fmt.Errorf("%s is no longer a folder; move it away", s.tree())
	case info.Mode().Perm()&0o700 != 0o700:
		if err := os.Chmod(s.tree(), 0o755); err != nil {
			return nil, err
		}
	}
	return os.OpenRoot(s.tree())
}

// restore takes the stamp before it looks, so that what changes meanwhile shows at the next launch.
func (r *restorer) restore(e *entry) error {
	info, err := r.tree.Lstat(e.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return r.remake(e)
	case err != nil:
		return err
	case !e.isIntactIn(r.tree, info):
		if err := r.aside.take(r.tree, e.path); err != nil {
			return err
		}
		return r.remake(e)
	case info.Mode() != e.mode() && !info.IsDir():
		// A chmod would also reach any file that the server has linked here.
		return r.remake(e)
	case info.Mode() != e.mode():
		if err := r.tree.Chmod(e.path, e.mode()); err != nil {
			return err
		}
		e.forgetStamp()
	default:
		e.stamp = disk.StampOf(info)
	}
	if info.IsDir() {
		return r.removeAddedCode(e.path)
	}
	return nil
}

func (e *entry) forgetStamp() { e.stamp = disk.Stamp{Size: e.stamp.Size, Mode: e.stamp.Mode} }

// remake replaces a file in one step, since another instance may be about to load it.
func (r *restorer) remake(e *entry) error {
	e.forgetStamp()
	r.rewrote = true
	if e.mode().IsDir() {
		r.remade[e.path] = true
		return r.tree.Mkdir(e.path, e.mode().Perm())
	}
	staged := path.Join(path.Dir(e.path), ".mcpm-"+rand.Text())
	err := copyFile(e.in(r.original.tree()), e.mode(), r.tree, staged)
	if err == nil {
		err = r.tree.Rename(staged, e.path)
	}
	if err != nil {
		_ = r.tree.Remove(staged)
	}
	return err
}

func (r *restorer) removeAddedCode(folder string) error {
	children, err := fs.ReadDir(r.tree.FS(), folder)
	if err != nil {
		return err
	}
	for _, child := range children {
		name := path.Join(folder, child.Name())
		if r.index.entries[name] == nil && r.index.wouldLoad(r.tree.FS(), name, child) {
			if err := r.aside.take(r.tree, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// isIntactIn reports whether a path has the installed kind and content, whatever its mode.
func (e *entry) isIntactIn(tree *os.Root, info fs.FileInfo) bool {
	switch {
	case info.Mode().Type() != e.mode().Type():
		return false
	case info.IsDir():
		return true
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := tree.Readlink(e.path)
		return err == nil && linkDigest(target) == e.digest
	case info.Size() != e.stamp.Size:
		return false
	}
	// It may have become a named pipe since, which would never open.
	file, err := tree.OpenFile(e.path, os.O_RDONLY|withoutWaiting, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	digest, err := fileDigest(file)
	return err == nil && digest == e.digest
}
