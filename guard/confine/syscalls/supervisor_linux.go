package syscalls

import (
	"errors"
	"net/netip"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"

	"mcpm/guard/confine/jail"
)

// These mirror the kernel's struct seccomp_notif, seccomp_notif_resp and seccomp_notif_addfd.
type (
	notification struct {
		id        uint64
		thread, _ uint32
		call, _   uint32
		_         uint64
		arguments [6]uint64
	}
	reply struct {
		id    uint64
		value int64
		errno int32
		flags uint32
	}
	addFDRequest struct {
		id                                 uint64
		flags, source, target, targetFlags uint32
	}
)

var (
	// errContinue lets the kernel run the call, subject to the sandbox's mounts and Landlock rules.
	errContinue = errors.New("the kernel decides")
	// errAnswered means that the call has been answered already, or will be by another goroutine.
	errAnswered = errors.New("the call is answered")
)

// Supervisor answers the intercepted system calls of one sandbox.
type Supervisor struct {
	// Route is set if the sandbox has its own network namespace. It prepares for a TCP connection to an address, and
	// returns an error if that is not allowed.
	Route func(to netip.AddrPort) error
	// Redirector is set if Route is not.
	Redirector *Redirector
	// UnixSockets is true if the program can have Unix sockets, which requires [CanUseSockets].
	UnixSockets bool
	// SuperviseWrites is true if the supervisor makes changes for the program. Otherwise it only reports refusals.
	SuperviseWrites bool
	// InSandbox reports whether the target of a signal is in the sandbox.
	InSandbox func(target int) bool
	Files     Policy
}

// Serve answers a seccomp filter's notifications one at a time until the sandbox is empty, and then closes the
// file. It locks the goroutine to its thread, which exits with the goroutine.
func (s Supervisor) Serve(notifications *os.File) {
	defer notifications.Close()
	if lockUnprivilegedThread() != nil {
		return // Closing the file makes the waiting calls fail.
	}
	fd := notifications.Fd()
	// On Linux 6.6 and later, this switches directly between the caller and this thread, which is faster.
	_ = unix.IoctlSetInt(int(fd), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	calls := newServer(s, fd)
	defer calls.close()
	for awaitNotification(fd) {
		var n notification
		// This fails if the caller has died in the meantime.
		if _, err := ioctl(fd, unix.SECCOMP_IOCTL_NOTIF_RECV, &n); err != nil {
			continue
		}
		n.answer(fd, 0, calls.serve(&n))
	}
}

// lockUnprivilegedThread locks the goroutine to its thread and drops that thread's capabilities, so that under root
// the supervisor can do no more to a file than the program could.
func lockUnprivilegedThread() error {
	runtime.LockOSThread()
	return jail.DropCapabilities()
}

// checkSignal checks the target of a signal. Letting the call continue is safe, because the target is in a register
// that the caller cannot change.
func (s Supervisor) checkSignal(target int) error {
	switch {
	case target == 0 || s.InSandbox(target):
		return errContinue
	case errors.Is(unix.Kill(target, 0), unix.ESRCH):
		return unix.ESRCH
	}
	return unix.EPERM
}

// answer sends the result of a call: value if err is nil, and otherwise what err stands for. An error that is no errno
// becomes EPERM.
func (n *notification) answer(notifications uintptr, value int, err error) {
	r := reply{id: n.id, value: int64(value)}
	errno, isErrno := errors.AsType[unix.Errno](err)
	switch {
	case errors.Is(err, errAnswered):
		return
	case errors.Is(err, errContinue):
		r.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	case isErrno:
		r.errno = -int32(errno)
	case err != nil:
		r.errno = -int32(unix.EPERM)
	}
	_, _ = ioctl(notifications, unix.SECCOMP_IOCTL_NOTIF_SEND, &r)
}

// awaitNotification waits for the next call. It returns false once the sandbox has no processes left.
func awaitNotification(notifications uintptr) bool {
	watched := []unix.PollFd{{Fd: int32(notifications), Events: unix.POLLIN}}
	for {
		if _, err := unix.Poll(watched, -1); !errors.Is(err, unix.EINTR) {
			return watched[0].Revents&unix.POLLIN != 0
		}
	}
}

func ioctl[T notification | reply | addFDRequest | uint64](notifications, operation uintptr, argument *T) (int, error) {
	for {
		result, _, errno := unix.Syscall(unix.SYS_IOCTL, notifications, operation, uintptr(unsafe.Pointer(argument)))
		if errno == 0 {
			return int(result), nil
		}
		if errno != unix.EINTR {
			return 0, errno
		}
	}
}

// closeFD closes a descriptor that has no unwritten data, so an error can be ignored.
func closeFD(fd int) { _ = unix.Close(fd) }

// inBackground answers the call from another thread, because work may block until the supervisor has answered other
// calls. work must answer the call, with the descriptor that it is given.
func (c caller) inBackground(work func(notifications uintptr)) error {
	notifications, err := unix.FcntlInt(c.notifications, unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	go func() {
		defer closeFD(notifications)
		if err := lockUnprivilegedThread(); err != nil {
			c.answer(uintptr(notifications), 0, err)
			return
		}
		work(uintptr(notifications))
	}()
	return errAnswered
}
