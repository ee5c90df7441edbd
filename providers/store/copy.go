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

// Copies is the folder in which one server has writable copies of trees, and whatever it has saved in them.
//
// Each version of its package has a folder there, laid out like one of the store's, so that an upgrade changes no code
// under a server that still runs. No file is shared with the store, not even by a hard link, since that would share
// its mode and its bytes.
type Copies string

// Copy is a tree that a server may run from and write to.
type Copy struct {
	Tree string
	// SetAside lists what the server had saved that would have changed its code, with slashes. It is now in AsideDir.
	SetAside []string
	AsideDir string
	lease    Lease
}

// Release says that no server runs from the copy any more.
func (c Copy) Release() { c.lease.Release() }

// OpenCopy returns a copy of a checked tree, with every installed file as it was installed, and with the files that
// the server has added to it or to the copy of another version. It deletes nothing that the server has saved.
func (s *Store) OpenCopy(key string, copies Copies) (opened Copy, err error) {
	err = s.withCopy(key, copies, func(original slot, installed *manifest, current slot) error {
		aside := newAside(copies)
		if err := restore(original, installed, current, aside); err != nil {
			return err
		}
		carried, err := copies.carryInto(current, installed, aside)
		if carried && err == nil {
			err = restore(original, installed, current, aside)
		}
		if err != nil {
			return err
		}
		opened = Copy{Tree: current.tree(), SetAside: aside.paths, AsideDir: aside.dir}
		opened.lease, err = current.hold()
		return err
	})
	return opened, err
}

// MakeCopy does the slow part of the first [Store.OpenCopy] beforehand. It touches nothing that a server has saved.
func (s *Store) MakeCopy(key string, copies Copies) error {
	return s.withCopy(key, copies, func(slot, *manifest, slot) error { return nil })
}

// withCopy makes the copy if there is none, and calls work while no other process changes the copies.
func (s *Store) withCopy(
	key string, copies Copies, work func(original slot, installed *manifest, current slot) error,
) error {
	original := s.slot(key)
	installed, err := readManifest(original.manifest())
	if err != nil {
		return err
	}
	if err := os.MkdirAll(string(copies), disk.Private.Dir); err != nil {
		return err
	}
	unlock, err := slot(copies).lock()
	if err != nil {
		return err
	}
	defer unlock()
	current := slot(filepath.Join(string(copies), installed.contentID()))
	if !exists(current.tree()) {
		if err := current.fillFrom(original, installed); err != nil {
			return errors.Join(err, disk.RemoveTree(current.staging()))
		}
	}
	return work(original, installed, current)
}

// contentID is not the tree's key, since an install script need not make the same files twice.
func (m *manifest) contentID() string {
	hash := sha256.New()
	for i := range m.entries {
		e := &m.entries[i]
		hash.Write(append(appendText(nil, e.path), e.digest[:]...))
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
}

// versions lists the copies.
func (c Copies) versions() (all []slot, err error) {
	found, err := os.ReadDir(string(c))
	for _, one := range found {
		if one.IsDir() && one.Name() != asideName {
			all = append(all, slot(filepath.Join(string(c), one.Name())))
		}
	}
	return all, err
}

// writable returns the manifest of a copy that has not been measured.
func (m *manifest) writable() *manifest {
	entries := make([]entry, len(m.entries))
	for i, e := range m.entries {
		entries[i] = entry{
			path: e.path, digest: e.digest, stamp: disk.Stamp{Size: e.stamp.Size, Mode: e.stamp.Mode | 0o200},
		}
	}
	return &manifest{boot: bootID(), entries: entries}
}

// fillFrom makes a copy in the staging folder, where no server can reach it.
func (s slot) fillFrom(original slot, installed *manifest) error {
	if err := errors.Join(disk.RemoveTree(s.staging()), os.MkdirAll(string(s), disk.Private.Dir)); err != nil {
		return err
	}
	m := installed.writable()
	for i := range m.entries {
		if e := &m.entries[i]; e.mode().IsDir() {
			if err := os.Mkdir(e.in(s.staging()), e.mode().Perm()); err != nil {
				return err
			}
		}
	}
	err := forEach(m.entries, func(e *entry) error {
		if e.mode().IsDir() {
			return nil
		}
		return copyFile(e.in(original.tree()), e.mode(), machineFiles{}, e.in(s.staging()))
	})
	if err != nil {
		return err
	}
	if err := disk.Rename(s.staging(), s.tree()); err != nil {
		return err
	}
	since, err := s.fileClock()
	if err != nil {
		return err
	}
	err = forEach(m.entries, func(e *entry) error {
		info, err := os.Lstat(e.in(s.tree()))
		if err == nil {
			e.stamp = disk.StampOf(info)
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.publish(m, since)
}

// creator makes files: an [os.Root] where a server could have laid links, and otherwise [machineFiles].
type creator interface {
	OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error)
	Symlink(target, name string) error
}

type machineFiles struct{}

func (machineFiles) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(name, flag, perm)
}

func (machineFiles) Symlink(target, name string) error { return os.Symlink(target, name) }

// copyFile copies a file or a link to a new name. On Linux, a disk that can shares the blocks until one is written.
func copyFile(from string, mode fs.FileMode, into creator, name string) error {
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
