package store

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"mcpm/providers/disk"
)

// Copies is the folder that holds one server's writable copies of its package, and whatever the server has saved in
// them.
//
// Each version of the package has its own subfolder, laid out like a tree's folder in the store, so an upgrade
// changes no code under a running server. A copy shares no file with the store, because even a hard link would
// share the file's mode and content.
type Copies string

// Copy is a tree that a server may run from and write to.
type Copy struct {
	Tree string
	// SetAside lists the slash-separated paths that the server had saved and that would have changed its code. They
	// have been moved to AsideDir.
	SetAside []string
	AsideDir string
	lease    Lease
}

// Release gives up the lease on the copy. Call it when the server has exited.
func (c Copy) Release() { c.lease.Release() }

// OpenCopy returns a writable copy of a tree, which the caller must already have checked against its manifest.
// Every installed file in the copy is restored to its original content. The copy also has the files that the server
// added to it, or to the copy of another version. OpenCopy deletes nothing that the server has saved.
func (s *Store) OpenCopy(key string, copies Copies) (opened Copy, err error) {
	err = s.withCopy(key, copies, func(original treeDir, installed *manifest, current treeDir) error {
		aside := newAsideFolder(copies)
		if err := restore(original, installed, current, aside); err != nil {
			return err
		}
		migrated, err := copies.migrateInto(current, installed, aside)
		// The migrated files may include code, which a second restore sets aside.
		if migrated && err == nil {
			err = restore(original, installed, current, aside)
		}
		if err != nil {
			return err
		}
		opened = Copy{Tree: current.tree(), SetAside: aside.paths, AsideDir: aside.dir}
		opened.lease, err = current.acquireLease()
		return err
	})
	return opened, err
}

// MakeCopy does the slow part of the first [Store.OpenCopy] in advance. It touches nothing that a server has saved.
func (s *Store) MakeCopy(key string, copies Copies) error {
	return s.withCopy(key, copies, func(treeDir, *manifest, treeDir) error { return nil })
}

// withCopy creates the copy if necessary, and calls work while holding the lock on the copies. work gets the tree's
// folder in the store, that tree's manifest, and the copy's folder.
func (s *Store) withCopy(
	key string, copies Copies, work func(original treeDir, installed *manifest, current treeDir) error,
) error {
	original := s.dirOf(key)
	installed, err := readManifest(original.manifest())
	if err != nil {
		return err
	}
	if err := os.MkdirAll(string(copies), disk.Private.Dir); err != nil {
		return err
	}
	unlock, err := treeDir(copies).lock()
	if err != nil {
		return err
	}
	defer unlock()
	current := treeDir(filepath.Join(string(copies), installed.contentID()))
	if !disk.Exists(current.tree()) {
		if err := current.fillFrom(original, installed); err != nil {
			return errors.Join(err, disk.RemoveTree(current.staging()))
		}
	}
	return work(original, installed, current)
}

// contentID returns a hash of the tree's content. The tree's key cannot be used instead, because an install script
// need not produce the same files twice.
func (m *manifest) contentID() string {
	hash := sha256.New()
	for i := range m.entries {
		e := &m.entries[i]
		hash.Write(append(appendText(nil, e.path), e.digest[:]...))
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
}

// versions lists the folder of each version's copy.
func (c Copies) versions() (dirs []treeDir, err error) {
	children, err := os.ReadDir(string(c))
	for _, dirEntry := range children {
		if dirEntry.IsDir() && dirEntry.Name() != asideName {
			dirs = append(dirs, treeDir(filepath.Join(string(c), dirEntry.Name())))
		}
	}
	return dirs, err
}

// forCopy returns the manifest for a new copy. Each entry's mode is writable, and its stamp has only the size and the
// mode so far.
func (m *manifest) forCopy() *manifest {
	entries := make([]entry, len(m.entries))
	for i, e := range m.entries {
		entries[i] = entry{
			path: e.path, digest: e.digest, stamp: disk.Stamp{Size: e.stamp.Size, Mode: e.stamp.Mode | 0o200},
		}
	}
	return &manifest{boot: bootID(), entries: entries}
}

// fillFrom creates a copy. It builds the copy in the staging folder, which no server can reach.
func (d treeDir) fillFrom(original treeDir, installed *manifest) error {
	if err := errors.Join(disk.RemoveTree(d.staging()), os.MkdirAll(string(d), disk.Private.Dir)); err != nil {
		return err
	}
	m := installed.forCopy()
	for i := range m.entries {
		if e := &m.entries[i]; e.mode().IsDir() {
			if err := os.Mkdir(e.pathIn(d.staging()), e.mode().Perm()); err != nil {
				return err
			}
		}
	}
	err := forEach(m.entries, func(e *entry) error {
		if e.mode().IsDir() {
			return nil
		}
		return copyFile(e.pathIn(original.tree()), e.mode(), plainFiles{}, e.pathIn(d.staging()))
	})
	if err != nil {
		return err
	}
	if err := disk.Rename(d.staging(), d.tree()); err != nil {
		return err
	}
	clockBefore, err := d.fileClock()
	if err != nil {
		return err
	}
	err = forEach(m.entries, func(e *entry) error {
		info, err := os.Lstat(e.pathIn(d.tree()))
		if err == nil {
			e.stamp = disk.StampOf(info)
		}
		return err
	})
	if err != nil {
		return err
	}
	return d.publish(m, clockBefore)
}

// fileCreator creates files. It is an [os.Root] in a folder where a server could have planted symlinks, and
// otherwise [plainFiles].
type fileCreator interface {
	OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error)
	Symlink(target, name string) error
}

type plainFiles struct{}

func (plainFiles) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(name, flag, perm)
}

func (plainFiles) Symlink(target, name string) error { return os.Symlink(target, name) }

// copyFile copies a file or a symlink to a new name. On Linux, a file system with reflinks shares the blocks until
// they are written.
func copyFile(from string, mode fs.FileMode, into fileCreator, name string) error {
	if mode.Type() == fs.ModeSymlink {
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return into.Symlink(target, name)
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := into.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode.Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Chmod(mode.Perm()), target.Close())
}
