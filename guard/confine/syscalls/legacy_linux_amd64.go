package syscalls

import "golang.org/x/sys/unix"

// serveLegacy answers the older file system calls, such as open, for which newer architectures have only the *at form.
func (c caller) serveLegacy() error {
	switch a := c.arguments; c.call {
	case unix.SYS_OPEN:
		return c.open(fromCwd(a[0]), a[1], a[2])
	case unix.SYS_ACCESS:
		return c.access(fromCwd(a[0]))
	case unix.SYS_CREAT:
		return c.open(fromCwd(a[0]), unix.O_CREAT|unix.O_WRONLY|unix.O_TRUNC, a[1])
	case unix.SYS_MKDIR:
		return c.makeFolder(fromCwd(a[0]), a[1])
	case unix.SYS_MKNOD:
		return c.makeNode(fromCwd(a[0]), a[1])
	case unix.SYS_SYMLINK:
		return c.symlink(a[0], fromCwd(a[1]))
	case unix.SYS_LINK:
		return c.link(fromCwd(a[0]), fromCwd(a[1]), 0)
	case unix.SYS_UNLINK:
		return c.remove(fromCwd(a[0]), 0)
	case unix.SYS_RMDIR:
		return c.remove(fromCwd(a[0]), unix.AT_REMOVEDIR)
	case unix.SYS_RENAME:
		return c.rename(fromCwd(a[0]), fromCwd(a[1]), 0)
	case unix.SYS_CHMOD:
		return c.chmodPath(fromCwd(a[0]), a[1], 0)
	}
	return unix.ENOSYS
}
