//go:build unix

package store

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"
)

// Lease is a shared lock on a slot's folder. It is a bare descriptor, since a
// collected [os.File] would give the lock up. The zero value holds nothing.
type Lease struct {
	descriptor int
	held       bool
}

// Release gives the lease up.
func (l Lease) Release() {
	if l.held {
		_ = unix.Close(l.descriptor)
	}
}

func (s slot) hold() (Lease, error) {
	lease, err := s.flock(unix.LOCK_SH)
	if err != nil && lease.held {
		// A file system without locks has none for a removal either, which then fails.
		return lease, nil
	}
	return lease, err
}

func (s slot) unlessHeld(work func() error) error {
	lease, err := s.flock(unix.LOCK_EX | unix.LOCK_NB)
	defer lease.Release()
	switch {
	case errors.Is(err, unix.EWOULDBLOCK):
		return ErrHeld
	case err != nil:
		return err
	}
	return work()
}

// flock leaves the folder open even if it cannot lock it.
func (s slot) flock(how int) (Lease, error) {
	descriptor, err := unix.Open(string(s), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return Lease{}, &fs.PathError{Op: "open", Path: string(s), Err: err}
	}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Flock(descriptor, how)
	}
	if err != nil {
		err = &fs.PathError{Op: "lock", Path: string(s), Err: err}
	}
	return Lease{descriptor: descriptor, held: true}, err
}
