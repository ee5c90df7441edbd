package store

import (
	"errors"
	"io/fs"
	"slices"

	"mcpm/providers/disk"
)

// Shrink deletes the installed files from each writable copy of a tree that no server is using, and returns their total
// size. A dry run only adds up the sizes. The server's saved files stay, and the next [Store.OpenCopy] restores the
// installed files.
func (c Copies) Shrink(dryRun bool) (freed int64, err error) {
	unlock, err := treeDir(c).lock()
	if err != nil {
		return 0, err
	}
	defer unlock()
	versions, err := c.versions()
	for _, version := range versions {
		size, failure := version.shrink(newAsideFolder(c), dryRun)
		freed, err = freed+size, errors.Join(err, failure)
	}
	return freed, err
}

// shrink is [Copies.Shrink] for one copy. It first moves the installed files that the server has changed to the folder
// aside. It deletes the copy's folder if nothing is left in it.
func (d treeDir) shrink(aside *asideFolder, dryRun bool) (freed int64, err error) {
	installed, manifestErr := readManifest(d.manifest())
	if inUse, err := d.isInUse(); err != nil || inUse || manifestErr != nil || !disk.Exists(d.tree()) {
		return 0, err
	}
	tree, err := d.openTree()
	if err != nil {
		return 0, err
	}
	defer tree.Close()
	if !dryRun {
		if err := setChangesAside(tree, installed, aside); err != nil {
			return 0, err
		}
	}
	for _, e := range slices.Backward(installed.entries[1:]) { // The first entry is the copy's own folder.
		if info, err := tree.Lstat(e.path); err == nil && info.Mode().IsRegular() {
			freed += info.Size()
		}
		if dryRun {
			continue
		}
		// Removing a folder fails, as it should, if the server has saved something in it.
		if err := tree.Remove(e.path); err != nil && !e.mode().IsDir() && !errors.Is(err, fs.ErrNotExist) {
			return freed, err
		}
	}
	if remaining, err := fs.ReadDir(tree.FS(), "."); dryRun || err != nil || len(remaining) > 0 {
		return freed, err
	}
	tree.Close()
	return freed, disk.RemoveTree(string(d))
}
