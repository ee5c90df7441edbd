package store

import (
	"errors"
	"io/fs"
	"slices"

	"mcpm/providers/disk"
)

// Shrink deletes the installed files from each copy that no server runs from, or in a dry run only adds up their
// lengths. What the server has saved stays, and the next [Store.OpenCopy] makes the rest again.
func (c Copies) Shrink(dryRun bool) (freed int64, err error) {
	unlock, err := slot(c).lock()
	if err != nil {
		return 0, err
	}
	defer unlock()
	versions, err := c.versions()
	for _, version := range versions {
		size, failure := version.shrink(newAside(c), dryRun)
		freed, err = freed+size, errors.Join(err, failure)
	}
	return freed, err
}

func (s slot) shrink(aside *aside, dryRun bool) (freed int64, err error) {
	m, manifestErr := readManifest(s.manifest())
	if held, err := s.held(); err != nil || held || manifestErr != nil || !exists(s.tree()) {
		return 0, err
	}
	tree, err := s.openTree()
	if err != nil {
		return 0, err
	}
	defer tree.Close()
	if !dryRun {
		if err := setChangesAside(tree, m, aside); err != nil {
			return 0, err
		}
	}
	for _, e := range slices.Backward(m.entries[1:]) {
		if info, err := tree.Lstat(e.path); err == nil && info.Mode().IsRegular() {
			freed += info.Size()
		}
		if dryRun {
			continue
		}
		// A folder in which the server has saved something refuses.
		if err := tree.Remove(e.path); err != nil && !e.mode().IsDir() && !errors.Is(err, fs.ErrNotExist) {
			return freed, err
		}
	}
	if left, err := fs.ReadDir(tree.FS(), "."); dryRun || err != nil || len(left) > 0 {
		return freed, err
	}
	tree.Close()
	return freed, disk.RemoveTree(string(s))
}
