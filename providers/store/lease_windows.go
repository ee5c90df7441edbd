package store

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/windows"
)

// Lease is an open handle on a tree's folder, which keeps others from renaming or deleting it. The zero value holds
// no handle.
type Lease struct{ handle windows.Handle }

// Release gives the lease up.
func (l Lease) Release() {
	if l.handle != 0 {
		_ = windows.CloseHandle(l.handle)
	}
}

func (d treeDir) acquireLease() (Lease, error) {
	return d.open(windows.GENERIC_READ, windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE)
}

// unlessInUse calls work unless some process has a lease. It need not block new leases while work runs, because a
// new lease makes the rename of the folder fail.
func (d treeDir) unlessInUse(work func() error) error {
	probe, err := d.open(windows.DELETE, windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE|windows.FILE_SHARE_DELETE)
	probe.Release()
	if err == nil {
		err = work()
	}
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return ErrInUse
	}
	return err
}

func (d treeDir) open(access, shareMode uint32) (Lease, error) {
	name, err := windows.UTF16PtrFromString(string(d))
	if err != nil {
		return Lease{}, err
	}
	handle, err := windows.CreateFile(name, access, shareMode, nil, windows.OPEN_EXISTING,
		windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return Lease{}, &fs.PathError{Op: "open", Path: string(d), Err: err}
	}
	return Lease{handle: handle}, nil
}
