package store

import (
	"errors"
	"io/fs"
)

// ErrHeld says that a process has a [Lease] on a tree.
var ErrHeld = errors.New("the tree is in use")

// Hold keeps [Store.Remove] from a tree until the lease is released or the
// process ends, however it ends. It writes nothing. Check the tree after it, not before.
func (s *Store) Hold(key string) (Lease, error) {
	if err := checkKey(key); err != nil {
		return Lease{}, err
	}
	lease, err := s.slot(key).hold()
	if errors.Is(err, fs.ErrNotExist) {
		err = ErrMissing
	}
	return lease, err
}

// Held reports whether any process has a lease on a tree.
func (s *Store) Held(key string) (bool, error) { return s.slot(key).held() }

func (s slot) held() (bool, error) {
	err := s.unlessHeld(func() error { return nil })
	if errors.Is(err, ErrHeld) {
		return true, nil
	}
	return false, err
}
