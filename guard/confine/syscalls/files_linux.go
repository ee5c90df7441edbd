package syscalls

import (
	"time"

	"golang.org/x/sys/unix"
)

// fileServer performs the file system calls of one sandbox.
type fileServer struct {
	policy        Policy
	notifications uintptr
	// root is a descriptor for the sandbox's root, or -1 until a call needs it.
	root int
	// openFolders holds the folders that are open for the current call.
	openFolders []int
	// ownUmask is true if this thread has its own umask, separate from the rest of the process.
	ownUmask bool
	// createdAt records when the program created each of its recent files next to a protected or hidden path.
	createdAt map[string]time.Time
}

func newFileServer(policy Policy, notifications uintptr) *fileServer {
	return &fileServer{
		policy: policy, notifications: notifications, root: -1, createdAt: map[string]time.Time{},
		// Docker's seccomp filter refuses unshare.
		ownUmask: unix.Unshare(unix.CLONE_FS) == nil,
	}
}

func (f *fileServer) close() {
	if f.root >= 0 {
		closeFD(f.root)
	}
}

func (f *fileServer) serve(n *notification) error {
	defer func() {
		for _, folder := range f.openFolders {
			closeFD(folder)
		}
		f.openFolders = f.openFolders[:0]
	}()
	c, a := caller{n, f}, n.arguments
	switch n.call {
	case unix.SYS_OPENAT:
		return c.open(pathAt(a[0], a[1]), a[2], a[3])
	case unix.SYS_MKDIRAT:
		return c.makeFolder(pathAt(a[0], a[1]), a[2])
	case unix.SYS_MKNODAT:
		return c.makeNode(pathAt(a[0], a[1]), a[2])
	case unix.SYS_SYMLINKAT:
		return c.symlink(a[0], pathAt(a[1], a[2]))
	case unix.SYS_LINKAT:
		return c.link(pathAt(a[0], a[1]), pathAt(a[2], a[3]), a[4])
	case unix.SYS_UNLINKAT:
		return c.remove(pathAt(a[0], a[1]), a[2])
	case unix.SYS_RENAMEAT:
		return c.rename(pathAt(a[0], a[1]), pathAt(a[2], a[3]), 0)
	case unix.SYS_RENAMEAT2:
		return c.rename(pathAt(a[0], a[1]), pathAt(a[2], a[3]), uint32(a[4]))
	case unix.SYS_TRUNCATE:
		return c.truncate(fromCwd(a[0]), int64(a[1]))
	case unix.SYS_FCHMOD:
		return c.chmodDescriptor(int32(a[0]), a[1])
	case unix.SYS_FCHMODAT:
		return c.chmodPath(pathAt(a[0], a[1]), a[2], 0)
	case unix.SYS_FCHMODAT2:
		return c.chmodPath(pathAt(a[0], a[1]), a[2], a[3])
	}
	return c.serveLegacy()
}

// mayWrite reports whether a location has at least the given permission. It may block for a moment; see waitIfNew.
func (c caller) mayWrite(loc location, required Permission) bool {
	permission := c.policy.WritePermission(loc.path)
	if permission >= required {
		c.waitIfNew(loc)
		return true
	}
	if permission == Protected || permission == Fixed {
		c.policy.Refused(loc.path)
	}
	return false
}
