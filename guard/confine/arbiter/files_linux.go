package arbiter

import (
	"time"

	"golang.org/x/sys/unix"
)

// files carries out one sandbox's calls on files.
type files struct {
	policy        Policy
	notifications uintptr
	// root is the sandbox's, once a call has needed it.
	root int
	// entered holds the folders that are open for the present call.
	entered []int
	// ownUmask says that this thread's umask is not the rest of the process's.
	ownUmask bool
	// made holds when the program made each of its recent files beside a guarded one.
	made map[string]time.Time
}

func newFiles(policy Policy, notifications uintptr) *files {
	return &files{
		policy: policy, notifications: notifications, root: -1, made: map[string]time.Time{},
		// Docker's filter refuses this call.
		ownUmask: unix.Unshare(unix.CLONE_FS) == nil,
	}
}

func (f *files) close() {
	if f.root >= 0 {
		release(f.root)
	}
}

func (f *files) serve(q *question) error {
	defer func() {
		for _, folder := range f.entered {
			release(folder)
		}
		f.entered = f.entered[:0]
	}()
	c, a := caller{q, f}, q.arguments
	switch q.call {
	case unix.SYS_OPENAT:
		return c.open(at(a[0], a[1]), a[2], a[3])
	case unix.SYS_MKDIRAT:
		return c.makeFolder(at(a[0], a[1]), a[2])
	case unix.SYS_MKNODAT:
		return c.makeNode(at(a[0], a[1]), a[2])
	case unix.SYS_SYMLINKAT:
		return c.symlink(a[0], at(a[1], a[2]))
	case unix.SYS_LINKAT:
		return c.link(at(a[0], a[1]), at(a[2], a[3]), a[4])
	case unix.SYS_UNLINKAT:
		return c.remove(at(a[0], a[1]), a[2])
	case unix.SYS_RENAMEAT:
		return c.rename(at(a[0], a[1]), at(a[2], a[3]), 0)
	case unix.SYS_RENAMEAT2:
		return c.rename(at(a[0], a[1]), at(a[2], a[3]), uint32(a[4]))
	case unix.SYS_TRUNCATE:
		return c.truncate(fromCwd(a[0]), int64(a[1]))
	case unix.SYS_FCHMOD:
		return c.chmodDescriptor(int32(a[0]), a[1])
	case unix.SYS_FCHMODAT:
		return c.chmodPath(at(a[0], a[1]), a[2], 0)
	case unix.SYS_FCHMODAT2:
		return c.chmodPath(at(a[0], a[1]), a[2], a[3])
	}
	return c.serveLegacy()
}

// may reports whether a place has at least a permission, and once it does, waits until the place has settled.
func (c caller) may(p place, least Permission) bool {
	permission := c.policy.Writing(p.path)
	if permission >= least {
		c.settle(p)
		return true
	}
	if permission == Protected || permission == Fixed {
		c.policy.Refused(p.path)
	}
	return false
}
