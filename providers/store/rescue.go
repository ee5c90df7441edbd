package store

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"mcpm/providers/disk"
)

// Rescue copies the files that were added to or changed in a store's tree into each of the copies, where the next
// [Store.OpenCopy] finds them. The root user can write to the store, so a server that ran directly from the store
// may have saved its data there. Rescue reports whether it found any such file.
func (s *Store) Rescue(key string, into []Copies) (rescued bool, err error) {
	if !isAltered(s.Check(key)) {
		return false, nil
	}
	altered := s.dirOf(key)
	unlock, err := altered.lock()
	if err != nil {
		return false, err
	}
	defer unlock()
	m, err := altered.lastManifest()
	if err != nil {
		return false, nil // Without a manifest, saved files cannot be distinguished from installed files.
	}
	added, changed, err := altered.savedFiles(newIndex(m))
	if err != nil || len(added)+len(changed) == 0 {
		return false, err
	}
	for _, copies := range into {
		if err := copies.addRescued(altered.tree(), append(added, changed...)); err != nil {
			return false, err
		}
	}
	// The added files are removed from the store, so that a later rescue does not overwrite the server's newer
	// versions.
	for _, name := range added {
		if err := removeFromSealed(filepath.Join(altered.tree(), name)); err != nil {
			return true, err
		}
	}
	return true, nil
}

// savedFiles lists the regular files in the tree that were not installed, and those that differ from what was
// installed.
func (d treeDir) savedFiles(installed pathIndex) (added, changed []string, err error) {
	tree, err := os.OpenRoot(d.tree())
	if err != nil {
		return nil, nil, err
	}
	defer tree.Close()
	err = fs.WalkDir(tree.FS(), ".", func(name string, dirEntry fs.DirEntry, err error) error {
		if err != nil || !dirEntry.Type().IsRegular() {
			return err
		}
		info, err := dirEntry.Info()
		switch e := installed.entries[name]; {
		case err != nil:
		case e == nil:
			added = append(added, name)
		case disk.StampOf(info) != e.stamp && !e.isIntactIn(tree, info):
			changed = append(changed, name)
		}
		return err
	})
	return added, changed, err
}

// addRescued creates a copy that holds only the named files from tree.
func (c Copies) addRescued(tree string, names []string) error {
	if err := os.MkdirAll(string(c), disk.Private.Dir); err != nil {
		return err
	}
	unlock, err := treeDir(c).lock()
	if err != nil {
		return err
	}
	defer unlock()
	rescued := treeDir(filepath.Join(string(c), "rescued-"+strings.ToLower(rand.Text()[:8])))
	for _, name := range names {
		if err := copyDurably(filepath.Join(tree, name), filepath.Join(rescued.staging(), name)); err != nil {
			return errors.Join(err, disk.RemoveTree(string(rescued)))
		}
	}
	return disk.Rename(rescued.staging(), rescued.tree())
}

// copyDurably copies and syncs a file. It keeps the modification time, which a migration uses to choose between two
// files of the same name.
func copyDurably(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	if err := copyFile(from, info.Mode()|0o600, plainFiles{}, to); err != nil {
		return err
	}
	file, err := os.OpenFile(to, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// removeFromSealed removes a file from a read-only folder.
func removeFromSealed(name string) error {
	folder := filepath.Dir(name)
	info, err := os.Lstat(folder)
	if err != nil {
		return err
	}
	return errors.Join(os.Chmod(folder, 0o700), os.Remove(name), os.Chmod(folder, info.Mode()))
}
