package arbiter

import (
	"errors"

	"golang.org/x/sys/unix"
)

// The calls in this file are never left to the kernel: Landlock does not confine modes, nor lengths before version 3.

func (c caller) truncate(path argument, length int64) error {
	p, err := c.objectAt(path, true, 0)
	if err != nil {
		return err
	}
	if !c.may(p, Granted) {
		return unix.EACCES
	}
	return p.with(func(link string) error { return unix.Truncate(link, length) })
}

func (c caller) chmodPath(path argument, mode, flags uint64) error {
	p, err := c.objectAt(path, flags&unix.AT_SYMLINK_NOFOLLOW == 0, flags)
	return c.chmod(p, err, uint32(mode))
}

func (c caller) chmodDescriptor(fd int32, mode uint64) error {
	var p place
	path, err := c.pathOf(fd)
	if err == nil {
		p, err = c.object(path, false)
	}
	return c.chmod(p, err, uint32(mode))
}

// chmod takes the outcome of the search for a place.
func (c caller) chmod(p place, err error, mode uint32) error {
	change := func(link string) error { return unix.Chmod(link, mode) }
	if unnamed, ok := errors.AsType[unnamedError](err); ok {
		return unnamed.with(change)
	}
	if err != nil {
		return err
	}
	// A folder that its owner cannot enter would keep mcpm from seeing where a protected link in it leads.
	least := Granted
	if mode&unix.S_IXUSR != 0 && p.isFolder() {
		least = Fixed
	} else if p.isFolder() {
		least = Free
	}
	if !c.may(p, least) {
		return unix.EPERM
	}
	return p.with(change)
}

func (p place) isFolder() bool {
	var info unix.Stat_t
	return unix.Fstatat(p.folder, p.name, &info, unix.AT_SYMLINK_NOFOLLOW) == nil && info.Mode&unix.S_IFMT == unix.S_IFDIR
}

// with gives a call that always follows links a path to the very file that is in a place.
func (p place) with(act func(link string) error) error {
	fd, err := p.open(unix.O_PATH, 0)
	if err != nil {
		return err
	}
	defer release(fd)
	var info unix.Stat_t
	if unix.Fstat(fd, &info) != nil || info.Mode&unix.S_IFMT == unix.S_IFLNK {
		return unix.EOPNOTSUPP
	}
	return act(ownLink(fd))
}
