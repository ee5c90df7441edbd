package arbiter

import (
	"errors"

	"golang.org/x/sys/unix"

	"mcpm/guard/confine/jail"
)

func (c caller) open(path argument, rawFlags, mode uint64) error {
	const exclusive = unix.O_CREAT | unix.O_EXCL
	flags := int(int32(rawFlags))
	p, err := c.objectAt(path, flags&unix.O_NOFOLLOW == 0 && flags&exclusive != exclusive, 0)
	if err != nil || !c.mayOpen(p, flags) {
		return errKernel
	}
	var info unix.Stat_t
	isNew := errors.Is(unix.Fstatat(p.folder, p.name, &info, unix.AT_SYMLINK_NOFOLLOW), unix.ENOENT)
	switch kind := info.Mode & unix.S_IFMT; {
	case kind == unix.S_IFIFO:
		return c.openPipe(p, flags)
	case !isNew && kind != unix.S_IFREG && kind != unix.S_IFDIR:
		return errKernel
	}
	var permissions uint32
	if flags&jail.Creating != 0 {
		permissions = c.masked(mode)
	}
	fd, err := p.open(flags, permissions)
	if err != nil {
		return err
	}
	if isNew {
		c.noteMade(p)
	}
	c.handOver(c.notifications, fd, flags)
	return errAnswered
}

func (c caller) mayOpen(p place, flags int) bool {
	switch {
	case flags&unix.O_TMPFILE == unix.O_TMPFILE:
		return c.may(p, Fixed)
	case flags&jail.Writing != 0:
		return c.may(p, Granted)
	case !c.policy.Reading(p.path):
		return false
	}
	c.settle(p)
	return true
}

// open follows no link, so it opens what was judged, whatever has been put there since.
func (p place) open(flags int, mode uint32) (fd int, err error) {
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		fd, err = unix.Openat(p.folder, p.name, flags|unix.O_NOFOLLOW|unix.O_NOCTTY|unix.O_CLOEXEC, mode)
	}
	return fd, err
}

// openPipe waits on a thread of its own for the pipe's other end, which may take a call of its own to open.
func (c caller) openPipe(p place, flags int) error {
	folder, err := unix.FcntlInt(uintptr(p.folder), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	notifications, err := unix.FcntlInt(c.notifications, unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		release(folder)
		return err
	}
	p.folder = folder
	go func() {
		defer release(folder)
		defer release(notifications)
		fd, err := -1, becomeLikeProgram()
		if err == nil {
			fd, err = p.open(flags, 0)
		}
		if err != nil {
			c.answer(uintptr(notifications), 0, err)
			return
		}
		c.handOver(uintptr(notifications), fd, flags)
	}()
	return errAnswered
}

// handOver makes a descriptor the call's result. It is closed here before the caller goes on, or the caller's own
// close would neither give up its locks nor let the file be run.
func (q *question) handOver(notifications uintptr, fd, flags int) {
	added := replacement{id: q.id, source: uint32(fd), targetFlags: uint32(flags & unix.O_CLOEXEC)}
	theirs, err := control(notifications, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &added)
	release(fd)
	q.answer(notifications, theirs, err)
}
