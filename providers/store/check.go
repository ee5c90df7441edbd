package store

import (
	"errors"
	"io/fs"

	"mcpm/providers/disk"
)

// Check returns nil if a tree is unchanged since it was installed, and otherwise [ErrMissing] or an [*AlteredError]. It
// records the outcome for [Store.Status]. It normally reads only the paths whose [disk.Stamp] has changed.
func (s *Store) Check(key string) error {
	if err := checkKey(key); err != nil {
		return err
	}
	folder := s.dirOf(key)
	if folder.stampsProveIntact() {
		return nil
	}
	if !disk.Exists(string(folder)) {
		return ErrMissing
	}
	// The lock prevents checking a tree while it is being replaced.
	unlock, err := folder.lock()
	if err != nil {
		// The lock cannot be taken on a read-only disk. The tree is still checked, but the outcome is not recorded.
		_, err := folder.examine()
		return err
	}
	defer unlock()
	return folder.examineAndRecord()
}

// stampsProveIntact reports whether each file's [disk.Stamp], its size, times and inode, proves the tree intact, so
// that no file has to be read.
func (d treeDir) stampsProveIntact() bool {
	m, err := readManifest(d.manifest())
	return err == nil && m.stampsSuffice() && stampsMatch(d.tree(), m.entries)
}

// stampsSuffice reports whether an unchanged stamp proves that a file's content is unchanged. That holds until the
// machine restarts, because a power cut can keep a new file's stamp but lose its content. It holds for good once the
// files have been hashed after a restart. Syncing thousands of files instead would slow every install.
func (m *manifest) stampsSuffice() bool {
	return m.durable || (m.boot != "" && m.boot == bootID())
}

// examine compares the tree with its manifest, and returns the manifest with updated stamps.
func (d treeDir) examine() (*manifest, error) {
	m, err := d.lastManifest()
	if errors.Is(err, fs.ErrNotExist) || !disk.Exists(d.tree()) {
		return nil, ErrMissing
	}
	if err != nil {
		return nil, err
	}
	touched, err := compare(d.tree(), m.entries, !m.stampsSuffice())
	if err != nil {
		return nil, err
	}
	m.markChecked(touched)
	return m, nil
}

// lastManifest returns the tree's manifest, even if the tree has failed a check.
func (d treeDir) lastManifest() (*manifest, error) {
	m, err := readManifest(d.manifest())
	if errors.Is(err, fs.ErrNotExist) {
		return readManifest(d.failedManifest())
	}
	return m, err
}

// markChecked records that the files have been checked. touched is true if any file may have been written since the
// last restart.
func (m *manifest) markChecked(touched bool) {
	boot := bootID()
	restarted := m.boot != "" && boot != "" && m.boot != boot
	m.boot, m.durable = boot, (m.durable || restarted) && !touched
}

// examineAndRecord examines the tree and records the outcome. The caller must hold the folder's lock. A failure to
// record is ignored, because the next check reaches the same result.
func (d treeDir) examineAndRecord() error {
	clockBefore, clockErr := d.fileClock()
	m, err := d.examine()
	switch {
	case isAltered(err):
		_ = disk.Move(d.manifest(), d.failedManifest())
	case err == nil && clockErr == nil:
		_ = d.publish(m, clockBefore)
	}
	return err
}

func isAltered(err error) bool {
	_, altered := errors.AsType[*AlteredError](err)
	return altered
}
