package disk

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Access is the permissions of a new file and of the folders made for it.
type Access struct {
	File fs.FileMode `json:"file"`
	Dir  fs.FileMode `json:"dir"`
}

// Private is the access for a user's own files, and Shared is the access for a repository's files.
var (
	Private = Access{File: 0o600, Dir: 0o700}
	Shared  = Access{File: 0o644, Dir: 0o755}
)

// StagedPath returns where [Stage] puts a file's next content. The tag separates concurrent writers, and lets a
// writer find its leftovers after a crash.
func StagedPath(path, tag string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".mcpm-"+tag)
}

// IsStaged reports whether path is a [StagedPath].
func IsStaged(path string) bool {
	matched, _ := filepath.Match(StagedPath("*", "*"), filepath.Base(path))
	return matched
}

// Stage writes data to a temporary file next to base's file and syncs it, ready for [Rename]. The new file gets the
// mode, owner and attributes of base's file. If base's file does not exist, access gives the mode instead.
func Stage(base Snapshot, data []byte, access Access, tag string) error {
	staged := StagedPath(base.Path, tag)
	if err := checkpoint("stage", base.Path); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(staged), access.Dir); err != nil {
		return err
	}
	if err := Remove(staged); err != nil {
		return err
	}
	mode := access.File
	if base.Exists {
		mode = Private.File // Nobody else may open the file until it has the permissions of the original.
	}
	file, err := os.OpenFile(staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if err := errors.Join(fillStaged(file, base, data), file.Close()); err != nil {
		return errors.Join(err, Remove(staged))
	}
	return nil
}

// fillStaged gives a new file the permissions of base's file, if that exists, and then writes and syncs data.
func fillStaged(file *os.File, base Snapshot, data []byte) error {
	if base.Exists {
		mode := base.info.Mode().Perm()
		if !copyOwner(file, base.info) {
			// The original's group could not be set, so the new group gets only the permissions that everyone has.
			const group, others = 0o070, 0o007
			mode = mode&^group | mode&others<<3
		}
		if err := copyAttributes(file, base.Path); err != nil {
			return fmt.Errorf("keeping its access list: %w", err)
		}
		if err := file.Chmod(mode); err != nil {
			return err
		}
	}
	if err := checkpoint("write", base.Path); err != nil {
		return err
	}
	if _, err := file.Write(data); err != nil {
		return err
	}
	return file.Sync()
}

// Rename renames a file atomically and durably.
func Rename(from, to string) error {
	if err := checkpoint("rename", to); err != nil {
		return err
	}
	if err := Move(from, to); err != nil {
		return err
	}
	syncDir(to)
	return nil
}

// Remove deletes a file if it exists.
func Remove(path string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := checkpoint("remove", path); err != nil {
		return err
	}
	if err := retryInUse(func() error { return os.Remove(path) }, path); err != nil {
		return err
	}
	syncDir(path)
	return nil
}

// syncDir syncs the folder that contains path, which makes a rename or removal durable. It ignores errors, because
// the change has already happened and not every system can sync a folder.
func syncDir(path string) {
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync()
		dir.Close()
	}
}

// Write replaces or creates a file atomically. It follows symlinks. access applies only to a new file and new folders.
func Write(path string, data []byte, access Access) error {
	path, err := Resolve(path)
	if err != nil {
		return err
	}
	base, err := Read(path)
	if err != nil {
		return err
	}
	tag := rand.Text()
	if err := Stage(base, data, access, tag); err != nil {
		return err
	}
	staged := StagedPath(path, tag)
	err = Rename(staged, path)
	if errors.Is(err, syscall.EBUSY) { // The file is a mount point.
		err = overwrite(base, staged, tag)
	}
	return errors.Join(err, Remove(staged))
}
