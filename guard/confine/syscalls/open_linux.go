package syscalls

import (
	"errors"

	"golang.org/x/sys/unix"

	"mcpm/guard/confine/jail"
)

// access handles access(2). It reports the path if the sandbox refuses it, and leaves the answer to the kernel.
func (c caller) access(argument pathArgument) error {
	if path, err := c.absolute(argument, emptyIsError); err == nil {
		const writes = false
		c.Files.ReportAccess(path, writes)
	}
	return errContinue
}

// open answers an open call. The supervisor opens the file itself if the policy allows access that Landlock might deny,
// and otherwise leaves the call to the kernel.
func (c caller) open(argument pathArgument, rawFlags, mode uint64) error {
	const exclusive = unix.O_CREAT | unix.O_EXCL
	flags := int(int32(rawFlags))
	writes := flags&jail.WriteFlags != 0
	path, err := c.absolute(argument, emptyIsError)
	if err != nil {
		return errContinue
	}
	c.Files.ReportAccess(path, writes)
	if writes && !c.SuperviseWrites || !writes && !c.Files.SupervisesReads(path) {
		return errContinue
	}
	followsLink := flags&unix.O_NOFOLLOW == 0 && flags&exclusive != exclusive
	loc, err := c.resolve(path, followsLink)
	if err != nil || !c.mayOpen(loc, flags) {
		return errContinue
	}
	var info unix.Stat_t
	isNew := errors.Is(unix.Fstatat(loc.folder, loc.name, &info, unix.AT_SYMLINK_NOFOLLOW), unix.ENOENT)
	switch kind := info.Mode & unix.S_IFMT; {
	case kind == unix.S_IFIFO:
		return c.openPipe(loc, flags)
	case !isNew && kind != unix.S_IFREG && kind != unix.S_IFDIR:
		return errContinue
	}
	var permissions uint32
	if flags&jail.CreateFlags != 0 {
		permissions = c.applyUmask(mode)
	}
	fd, err := loc.open(flags, permissions)
	if err != nil {
		return err
	}
	if isNew {
		c.recordCreated(loc)
	}
	c.returnDescriptor(c.notifications, fd, flags)
	return errAnswered
}

// mayOpen reports whether the supervisor may open a location with the given flags. With O_TMPFILE, the location is the
// folder of a new file that has no name.
func (c caller) mayOpen(loc location, flags int) bool {
	switch {
	case flags&unix.O_TMPFILE == unix.O_TMPFILE:
		return c.mayWrite(loc, Fixed)
	case flags&jail.WriteFlags != 0:
		return c.mayWrite(loc, GrantRoot)
	case !c.Files.CanRead(loc.path):
		return false
	}
	c.waitIfNew(loc)
	return true
}

// open opens the location. It does not follow a symlink, so it cannot be redirected after the location was checked.
func (loc location) open(flags int, mode uint32) (fd int, err error) {
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		fd, err = unix.Openat(loc.folder, loc.name, flags|unix.O_NOFOLLOW|unix.O_NOCTTY|unix.O_CLOEXEC, mode)
	}
	return fd, err
}

// openPipe opens a FIFO on a separate thread. Opening blocks until the other end is opened, and that may need the
// supervisor too.
func (c caller) openPipe(loc location, flags int) error {
	folder, err := unix.FcntlInt(uintptr(loc.folder), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	loc.folder = folder
	return c.inBackground(func(notifications uintptr) {
		defer closeFD(folder)
		if fd, err := loc.open(flags, 0); err != nil {
			c.answer(notifications, 0, err)
		} else {
			c.returnDescriptor(notifications, fd, flags)
		}
	})
}

// returnDescriptor makes a descriptor the result of the call. It closes the supervisor's copy before the caller
// resumes. Otherwise the caller's own close would not release its locks or allow the file to be executed.
func (n *notification) returnDescriptor(notifications uintptr, fd, flags int) {
	added := addFDRequest{id: n.id, source: uint32(fd), targetFlags: uint32(flags & unix.O_CLOEXEC)}
	callerFD, err := ioctl(notifications, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &added)
	closeFD(fd)
	n.answer(notifications, callerFD, err)
}
