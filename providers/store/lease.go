package store

import (
	"errors"
	"io/fs"
)

// ErrHeld is the error for a tree on which some process has a [Lease].
var ErrHeld = errors.New("the tree is in use")

// Hold prevents [Store.Remove] from deleting a tree until the lease is released or the process ends. It writes
// nothing. Check the tree after taking the lease, not before.
func (s *Store) Hold(key string) (Lease, error) {
	if err := checkKey(key); err != nil {
		return Lease{}, err
	}
	lease, err := s.dirOf(key).acquireLease()
	if errors.Is(err, fs.ErrNotExist) {
		err = ErrMissing
	}
	return lease, err
}

// IsHeld reports whether any process has a lease on a tree.
func (s *Store) IsHeld(key string) (bool, error) { return s.dirOf(key).isInUse() }

func (s treeDir) isInUse() (bool, error) {
	err := s.unlessInUse(func() error { return nil })
	if errors.Is(err, ErrHeld) {
		return true, nil
	}
	return false, err
}
