package store

import (
	"errors"
	"io/fs"
	"os"
)

// Check returns nil if a tree is as it was installed, else [ErrMissing] or an
// [*AlteredError]. It records the outcome for [Store.Status]. Only paths whose
// stamps have changed are read.
func (s *Store) Check(key string) error {
	if err := checkKey(key); err != nil {
		return err
	}
	slot := s.slot(key)
	if slot.untouched() {
		return nil
	}
	if !exists(string(slot)) {
		return ErrMissing
	}
	// The lock keeps a tree that is being replaced from being judged half-way.
	unlock, err := slot.lock()
	if err != nil {
		// A store on a read-only disk can still be checked.
		_, err := slot.examine()
		return err
	}
	defer unlock()
	return slot.examineAndRecord()
}

// untouched reports whether the stamps alone prove that the tree is intact.
func (s slot) untouched() bool {
	m, err := readManifest(s.manifest())
	return err == nil && m.stampsSuffice() && stampsMatch(s.tree(), m.entries)
}

// stampsSuffice reports whether a file that has its old stamp has its old
// content. A power cut can keep the one and lose the other. Flushing thousands
// of files would slow every install, so the tree is instead hashed once, after
// the first restart.
func (m *manifest) stampsSuffice() bool {
	return m.durable || (m.boot != "" && m.boot == bootID())
}

// examine compares the tree with its manifest, and returns that with new stamps.
func (s slot) examine() (*manifest, error) {
	m, err := s.lastManifest()
	if errors.Is(err, fs.ErrNotExist) || !exists(s.tree()) {
		return nil, ErrMissing
	}
	if err != nil {
		return nil, err
	}
	touched, err := compare(s.tree(), m.entries, !m.stampsSuffice())
	if err != nil {
		return nil, err
	}
	m.noteRead(touched)
	return m, nil
}

// lastManifest is also that of a tree that has failed a check.
func (s slot) lastManifest() (*manifest, error) {
	m, err := readManifest(s.manifest())
	if errors.Is(err, fs.ErrNotExist) {
		return readManifest(s.failedManifest())
	}
	return m, err
}

// noteRead records that the files have been checked, and whether any may have been written since the last restart.
func (m *manifest) noteRead(touched bool) {
	boot := bootID()
	restarted := m.boot != "" && boot != "" && m.boot != boot
	m.boot, m.durable = boot, (m.durable || restarted) && !touched
}

// examineAndRecord needs the lock. The verdict stands even if it cannot be
// recorded: the next check then reaches it again.
func (s slot) examineAndRecord() error {
	since, clockErr := s.fileClock()
	m, err := s.examine()
	switch {
	case isAltered(err):
		_ = os.Rename(s.manifest(), s.failedManifest())
	case err == nil && clockErr == nil:
		_ = s.publish(m, since)
	}
	return err
}

func isAltered(err error) bool {
	_, altered := errors.AsType[*AlteredError](err)
	return altered
}
