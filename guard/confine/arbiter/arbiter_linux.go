package arbiter

import (
	"errors"
	"net/netip"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"

	"mcpm/guard/confine/jail"
)

// The kernel's struct seccomp_notif, seccomp_notif_resp and seccomp_notif_addfd.
type (
	question struct {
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
	replacement struct {
		id                                 uint64
		flags, source, target, targetFlags uint32
	}
)

var (
	// errKernel leaves a call to the kernel, which holds it to the sandbox's mounts and Landlock rules.
	errKernel = errors.New("the kernel decides")
	// errAnswered says that the call has had its answer, or will have it from another goroutine.
	errAnswered = errors.New("the call is answered")
)

// Arbiter is what one sandbox's calls are judged by.
type Arbiter struct {
	// Proxy is all that a program can be connected to. It is not valid where a network namespace confines the program.
	Proxy netip.AddrPort
	// Dialled is told of the other destinations.
	Dialled func(netip.AddrPort)
	// Inside reports whether the target of a signal is in the sandbox.
	Inside func(target int) bool
	Files  Policy
}

// Serve answers a filter's notifications, one at a time, until the sandbox is empty, and closes them.
// It takes the goroutine's thread, which ends with it.
func (a Arbiter) Serve(notifications *os.File) {
	defer notifications.Close()
	if becomeLikeProgram() != nil {
		return // The calls that wait for an answer then fail.
	}
	fd := notifications.Fd()
	// Linux 6.6 and later can then switch straight from the caller to this thread and back.
	_ = unix.IoctlSetInt(int(fd), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	files := newFiles(a.Files, fd)
	defer files.close()
	for pending(fd) {
		var q question
		// The caller may have died since.
		if _, err := control(fd, unix.SECCOMP_IOCTL_NOTIF_RECV, &q); err != nil {
			continue
		}
		switch q.call {
		case unix.SYS_CONNECT:
			q.answer(fd, 0, a.connect(&q, fd))
		case unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO:
			q.answer(fd, 0, a.signal(int(int32(q.arguments[0]))))
		default:
			q.answer(fd, 0, files.serve(&q))
		}
	}
}

// becomeLikeProgram binds the goroutine to a thread that has no capability, so that root's arbiter can do no more
// to a file than root's program.
func becomeLikeProgram() error {
	runtime.LockOSThread()
	return jail.DropCapabilities()
}

// signal can let the call go on: the target is in a register, which the caller cannot change meanwhile.
func (a Arbiter) signal(target int) error {
	switch {
	case target == 0 || a.Inside(target):
		return errKernel
	case errors.Is(unix.Kill(target, 0), unix.ESRCH):
		return unix.ESRCH
	}
	return unix.EPERM
}

func (q *question) answer(notifications uintptr, value int, err error) {
	r := reply{id: q.id, value: int64(value)}
	errno, isErrno := errors.AsType[unix.Errno](err)
	switch {
	case errors.Is(err, errAnswered):
		return
	case errors.Is(err, errKernel):
		r.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	case isErrno:
		r.errno = -int32(errno)
	case err != nil:
		r.errno = -int32(unix.EPERM)
	}
	_, _ = control(notifications, unix.SECCOMP_IOCTL_NOTIF_SEND, &r)
}

func pending(notifications uintptr) bool {
	watched := []unix.PollFd{{Fd: int32(notifications), Events: unix.POLLIN}}
	for {
		if _, err := unix.Poll(watched, -1); !errors.Is(err, unix.EINTR) {
			return watched[0].Revents&unix.POLLIN != 0
		}
	}
}

func control[T question | reply | replacement | uint64](notifications, operation uintptr, argument *T) (int, error) {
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

// release closes a descriptor that has no unwritten data, so that failure means nothing.
func release(fd int) { _ = unix.Close(fd) }
