package store

import (
	"errors"
	"io/fs"
)

// ErrInUse is the error for a tree on which some process has a [Lease].
var ErrInUse = errors.New("the tree is in use")

// AcquireLease prevents [Store.Remove] from deleting a tree until the lease is released or the process ends. It writes
// nothing. Check the tree after taking the lease, not before.
func (s *Store) AcquireLease(key string) (Lease, error) {
	if err := checkKey(key); err != nil {
		return Lease{}, err
	}
	lease, err := s.dirOf(key).acquireLease()
	if errors.Is(err, fs.ErrNotExist) {
		err = ErrMissing
	}
	return lease, err
}

// IsInUse reports whether any process has a lease on a tree.
func (s *Store) IsInUse(key string) (bool, error) { return s.dirOf(key).isInUse() }

func (d treeDir) isInUse() (bool, error) {
	err := d.unlessInUse(func() error { return nil })
	if errors.Is(err, ErrInUse) {
		return true, nil
	}
	return false, err
}
