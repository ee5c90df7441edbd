package syscalls

import (
	"errors"

	"golang.org/x/sys/unix"
)

// The supervisor never hands the calls in this file back to the kernel, because Landlock does not confine chmod,
// and confines truncate only from version 3.

func (c caller) truncate(path pathArgument, length int64) error {
	loc, err := c.resolveAt(path, followLink, 0)
	if err != nil {
		return err
	}
	if !c.mayWrite(loc, GrantRoot) {
		return unix.EACCES
	}
	return loc.withProcPath(func(link string) error { return unix.Truncate(link, length) })
}

func (c caller) chmodPath(path pathArgument, mode, flags uint64) error {
	loc, err := c.resolveAt(path, flags&unix.AT_SYMLINK_NOFOLLOW == 0, flags)
	return c.chmod(loc, err, uint32(mode))
}

func (c caller) chmodDescriptor(fd int32, mode uint64) error {
	var loc location
	path, err := c.pathOf(fd)
	if err == nil {
		loc, err = c.resolve(path, keepLink)
	}
	return c.chmod(loc, err, uint32(mode))
}

// chmod changes the mode of a file. loc and err are the results of resolving its path.
func (c caller) chmod(loc location, err error, mode uint32) error {
	change := func(link string) error { return unix.Chmod(link, mode) }
	if unnamed, ok := errors.AsType[unnamedError](err); ok {
		return unnamed.withProcPath(change)
	}
	if err != nil {
		return err
	}
	// Permissions rise from Fixed (a folder above a protected path) through GrantRoot (the root of a write grant) to
	// Free. Removing the owner's search permission from a folder requires Free, because it would stop mcpm from resolving
	// a protected symlink in that folder. Any other change to a folder is allowed even above a protected path.
	required := GrantRoot
	if mode&unix.S_IXUSR != 0 && loc.isFolder() {
		required = Fixed
	} else if loc.isFolder() {
		required = Free
	}
	if !c.mayWrite(loc, required) {
		return unix.EPERM
	}
	return loc.withProcPath(change)
}

func (loc location) isFolder() bool {
	var info unix.Stat_t
	return unix.Fstatat(loc.folder, loc.name, &info, unix.AT_SYMLINK_NOFOLLOW) == nil &&
		info.Mode&unix.S_IFMT == unix.S_IFDIR
}

// withProcPath calls act with a /proc/self/fd path for the file. That makes a call which always follows symlinks
// act on exactly this file.
func (loc location) withProcPath(act func(link string) error) error {
	fd, err := loc.open(unix.O_PATH, 0)
	if err != nil {
		return err
	}
	defer closeFD(fd)
	var info unix.Stat_t
	if unix.Fstat(fd, &info) != nil || info.Mode&unix.S_IFMT == unix.S_IFLNK {
		return unix.EOPNOTSUPP
	}
	return act(procFDPath(fd))
}
