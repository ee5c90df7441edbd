package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// RemoveTree is like [os.RemoveAll] for a tree whose folders may be read-only. It follows no symlink.
func RemoveTree(tree string) error {
	if !Exists(tree) {
		return nil
	}
	if err := checkpoint("remove", tree); err != nil {
		return err
	}
	err := filepath.WalkDir(tree, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return os.Chmod(name, 0o700)
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return retryInUse(func() error { return os.RemoveAll(tree) }, tree)
}
