package syscalls

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// CanUseSockets reports whether this process may take a copy of a child's socket. Docker's seccomp filter forbids that,
// and so do the stricter settings of Yama. The owner of a user namespace is exempt from Yama's setting 2. ownsNamespace
// is true if the child runs in a user namespace that this process made.
func CanUseSockets(ownsNamespace bool) bool {
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	// With an invalid descriptor, the call fails with EBADF unless a filter or an old kernel refuses it first.
	_, err := unix.PidfdGetfd(-1, 0, 0)
	return errors.Is(err, unix.EBADF) && string(scope) != "3\n" && (ownsNamespace || string(scope) != "2\n")
}

// takeSocket returns a copy of the socket in the call's first argument.
func (c caller) takeSocket() (*os.File, error) {
	process, err := strconv.Atoi(c.status("Tgid"))
	if err != nil {
		return nil, unix.ESRCH
	}
	pidfd, err := unix.PidfdOpen(process, 0)
	if err != nil {
		return nil, err
	}
	defer closeFD(pidfd)
	if err := c.checkAlive(); err != nil {
		return nil, err
	}
	fd, err := unix.PidfdGetfd(pidfd, int(int32(c.arguments[0])), 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "socket"), nil
}

// connectUnix connects the caller to the socket at a path, if the socket is granted or is the program's own.
func (c caller) connectUnix(path string) error {
	path, err := c.absolutePath(unix.AT_FDCWD, path)
	if err != nil {
		return err
	}
	socket, err := c.openSocket(path)
	if err != nil {
		return err
	}
	return c.connectTo(unixAddress(procFDPath(int(socket.Fd()))), socket)
}

// openSocket opens a socket's file with O_PATH, so that the file cannot be replaced after it has been checked.
func (c caller) openSocket(path string) (*os.File, error) {
	loc, resolveErr := c.resolve(path, followLink)
	// A granted socket is opened on the machine itself, since its service may have restarted and made a new one.
	if target, granted := c.Files.GrantedSocket(path, loc.path); granted {
		return asFile(unix.Openat2(unix.AT_FDCWD, target, &unix.OpenHow{
			Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS,
		}))
	}
	socket, err := (*os.File)(nil), resolveErr
	if err == nil {
		socket, err = asFile(loc.open(unix.O_PATH, 0))
	}
	if err != nil {
		c.Files.ReportSocket(path)
		return nil, err
	}
	info, err := socket.Stat()
	if err == nil && info.Mode().Type() == os.ModeSocket && (c.Files.IsPrivate(loc.path) || c.isOwnSocket(info)) {
		return socket, nil
	}
	socket.Close()
	c.Files.ReportSocket(path)
	// Programs expect this error from a socket that an earlier run has left behind, and then replace the socket.
	return nil, unix.ECONNREFUSED
}

func asFile(fd int, err error) (*os.File, error) {
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "socket"), nil
}

func (s *supervisorState) isOwnSocket(info os.FileInfo) bool {
	return slices.ContainsFunc(s.ownSockets, func(own *os.File) bool {
		ownInfo, err := own.Stat()
		return err == nil && os.SameFile(info, ownInfo)
	})
}

// bind answers a bind call. The kernel creates a socket in a private folder. In a write grant the supervisor creates
// it, and remembers it, to tell it apart from the machine's sockets in that grant.
func (c caller) bind() error {
	address, err := c.readSocketAddress()
	path := address.unixPath()
	// Route is nil in a sandbox without a network namespace, where any address but a path would be open to the whole
	// machine.
	if path == "" && c.Route == nil {
		return unix.EPERM
	}
	if err == nil {
		path, err = c.absolutePath(unix.AT_FDCWD, path)
	}
	if err != nil {
		return errContinue
	}
	loc, err := c.resolve(path, keepLink)
	if err != nil || c.Files.IsPrivate(loc.path) || !c.mayWrite(loc, Free) {
		return errContinue
	}
	socket, err := c.takeSocket()
	if err != nil {
		return err
	}
	defer socket.Close()
	c.applyUmask(0) // This sets the thread's umask, which bind applies.
	if err := unixAddress(procFDPath(loc.folder)+"/"+loc.name).call(unix.SYS_BIND, socket); err != nil {
		return err
	}
	return c.rememberSocket(loc)
}

// rememberSocket keeps a socket's file open, so that no other file can reuse its inode number.
func (s *supervisorState) rememberSocket(loc location) error {
	const maxOwnSockets = 256
	file, err := asFile(loc.open(unix.O_PATH, 0))
	if err != nil {
		return err
	}
	if len(s.ownSockets) == maxOwnSockets {
		s.ownSockets[0].Close()
		s.ownSockets = s.ownSockets[1:]
	}
	s.ownSockets = append(s.ownSockets, file)
	return nil
}

// listen answers a listen call without a network namespace. It allows only a Unix socket with a path, because every
// process on the machine could connect to any other.
func (c caller) listen() error {
	socket, err := c.takeSocket()
	if err != nil {
		return err
	}
	defer socket.Close()
	address, _ := unix.Getsockname(int(socket.Fd())) // After an error, the address is nil.
	if bound, isUnix := address.(*unix.SockaddrUnix); !isUnix || strings.HasPrefix(bound.Name, "@") {
		return unix.EPERM
	}
	return unix.Listen(int(socket.Fd()), int(int32(c.arguments[1])))
}
