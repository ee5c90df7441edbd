package syscalls

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// supervisorState holds the state of a running supervisor.
type supervisorState struct {
	Supervisor
	// notifications is the descriptor on which calls arrive and are answered.
	notifications uintptr
	// root is a descriptor for the sandbox's root, or -1 until a call needs it.
	root int
	// openFolders holds the folders that are open for the current call.
	openFolders []int
	// ownUmask is true if this thread has its own umask, separate from the rest of the process.
	ownUmask bool
	// createdAt records when the program created each of its recent files next to a protected or hidden path.
	createdAt map[string]time.Time
	// ownSockets holds the files of the Unix sockets that the program has created in its write grants.
	ownSockets []*os.File
}

func newServer(supervisor Supervisor, notifications uintptr) *supervisorState {
	return &supervisorState{
		Supervisor: supervisor, notifications: notifications, root: -1, createdAt: map[string]time.Time{},
		// Docker's seccomp filter refuses unshare.
		ownUmask: unix.Unshare(unix.CLONE_FS) == nil,
	}
}

func (s *supervisorState) close() {
	if s.root >= 0 {
		closeFD(s.root)
	}
	for _, socket := range s.ownSockets {
		socket.Close()
	}
}

// serve handles one call. It returns nil for success, errContinue to let the kernel run the call, errAnswered if the
// call is answered elsewhere, or else the error that the caller gets.
func (s *supervisorState) serve(n *notification) error {
	defer func() {
		for _, folder := range s.openFolders {
			closeFD(folder)
		}
		s.openFolders = s.openFolders[:0]
	}()
	c, a := caller{n, s}, n.arguments
	switch n.call {
	case unix.SYS_CONNECT:
		if s.Route != nil {
			return c.connectInNamespace()
		}
		return c.connectShared()
	case unix.SYS_SOCKET:
		return c.newDNSSocket()
	case unix.SYS_BIND:
		return c.bind()
	case unix.SYS_LISTEN:
		return c.listen()
	case unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO:
		return s.checkSignal(int(int32(a[0])))
	}
	return c.serveFileCall()
}

func (c caller) serveFileCall() error {
	switch a := c.arguments; c.call {
	case unix.SYS_FACCESSAT, unix.SYS_FACCESSAT2:
		return c.access(pathAt(a[0], a[1]))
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

// mayWrite reports whether a location has at least the given permission. It blocks for a moment if another process has
// just created the file next to a protected or hidden path.
func (c caller) mayWrite(loc location, required Permission) bool {
	permission := c.Files.WritePermission(loc.path)
	if permission >= required {
		c.waitIfNew(loc)
		return true
	}
	if permission == Protected || permission == Fixed {
		c.Files.ReportProtected(loc.path)
	}
	return false
}
