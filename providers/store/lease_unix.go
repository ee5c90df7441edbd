//go:build unix

package store

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"
)

// Lease is a lock on a tree's folder. A running server holds a shared one, which keeps "mcpm gc" from removing the
// tree. It uses a raw descriptor, because Go's garbage collector would close an [os.File] and release the lock. The
// zero value holds no lock.
type Lease struct {
	descriptor int
	isOpen     bool
}

// Release gives the lease up.
func (l Lease) Release() {
	if l.isOpen {
		_ = unix.Close(l.descriptor)
	}
}

func (d treeDir) acquireLease() (Lease, error) {
	lease, err := d.flock(unix.LOCK_SH)
	if err != nil && lease.isOpen {
		// The folder is open but cannot be locked, as on a file system without locks. That is safe, because a removal needs
		// a lock too and will fail.
		return lease, nil
	}
	return lease, err
}

// unlessInUse calls work while no new lease can be taken, or returns [ErrInUse] if some process has one.
func (d treeDir) unlessInUse(work func() error) error {
	lease, err := d.flock(unix.LOCK_EX | unix.LOCK_NB)
	defer lease.Release()
	switch {
	case errors.Is(err, unix.EWOULDBLOCK):
		return ErrInUse
	case err != nil:
		return err
	}
	return work()
}

// flock locks the folder. It returns the open folder even if locking fails.
func (d treeDir) flock(how int) (Lease, error) {
	descriptor, err := unix.Open(string(d), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return Lease{}, &fs.PathError{Op: "open", Path: string(d), Err: err}
	}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Flock(descriptor, how)
	}
	if err != nil {
		err = &fs.PathError{Op: "lock", Path: string(d), Err: err}
	}
	return Lease{descriptor: descriptor, isOpen: true}, err
}
