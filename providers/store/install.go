package store

import (
	"encoding/json"
	"errors"
	"os"

	"mcpm/providers/disk"
	"mcpm/spec/lock"
)

// Install makes sure that the store has an intact tree named key. If it has none, Install calls fill with an empty
// folder, and the result replaces any altered tree. Installs of the same key run one at a time, and each removes what
// an interrupted install left behind. files holds the lock files that the tree is made from, which are recorded next to
// it.
func (s *Store) Install(key string, files lock.Files, fill func(dir string) error) error {
	if err := checkKey(key); err != nil {
		return err
	}
	folder := s.dirOf(key)
	if folder.stampsProveIntact() && !disk.Exists(folder.staging()) {
		return nil
	}
	if err := os.MkdirAll(string(folder), 0o700); err != nil {
		return err
	}
	lease, err := folder.acquireLease()
	if err != nil {
		return err
	}
	defer lease.Release()
	unlock, err := folder.lock()
	if err != nil {
		return err
	}
	defer unlock()

	if err := disk.RemoveTree(folder.staging()); err != nil {
		return err
	}
	if err := folder.examineAndRecord(); !errors.Is(err, ErrMissing) && !isAltered(err) {
		return err
	}
	if err := os.Mkdir(folder.staging(), 0o700); err != nil {
		return err
	}
	if err := fill(folder.staging()); err != nil {
		return errors.Join(err, disk.RemoveTree(folder.staging()))
	}
	if err := folder.commit(files); err != nil {
		return errors.Join(err, folder.uninstall(), disk.RemoveTree(folder.staging()))
	}
	return nil
}

// commit turns the staging folder into the installed tree.
func (d treeDir) commit(files lock.Files) error {
	if err := d.uninstall(); err != nil {
		return err
	}
	// The rename comes first because macOS will not rename a read-only folder.
	if err := disk.Move(d.staging(), d.tree()); err != nil {
		return err
	}
	entries, err := seal(d.tree())
	if err != nil {
		return err
	}
	data, err := json.Marshal(origin{Format: formatVersion, Files: files})
	if err != nil {
		return err
	}
	if err := writeDurably(d.origin(), data); err != nil {
		return err
	}
	clockBefore, err := d.fileClock()
	if err != nil {
		return err
	}
	if err := forEach(entries, func(e *entry) error { return e.stampAndHash(d.tree()) }); err != nil {
		return err
	}
	return d.publish(&manifest{boot: bootID(), entries: entries}, clockBefore)
}

func (d treeDir) uninstall() error {
	if err := errors.Join(disk.Remove(d.manifest()), disk.Remove(d.failedManifest())); err != nil {
		return err
	}
	return disk.RemoveTree(d.tree())
}

// stampAndHash fills in the stamp and then the digest. In that order, a write between the two shows up as a changed
// stamp.
func (e *entry) stampAndHash(tree string) error {
	info, err := os.Lstat(e.pathIn(tree))
	if err != nil {
		return err
	}
	e.stamp = disk.StampOf(info)
	if !info.IsDir() {
		e.digest, err = e.hash(tree)
	}
	return err
}
