package arbiter

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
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
		_     int64
		errno int32
		flags uint32
	}
	replacement struct {
		id                                 uint64
		flags, source, target, targetFlags uint32
	}
)

// Serve answers a filter's notifications until the sandbox is empty, and closes them.
// A signal may go to a target that is inside, and a connection to the proxy;
// refused is told of any other destination.
func Serve(notifications *os.File, inside func(target int) bool, proxy netip.AddrPort, refused func(netip.AddrPort)) {
	defer notifications.Close()
	fd := notifications.Fd()
	for pending(fd) {
		var q question
		// The caller may have died since.
		if control(fd, unix.SECCOMP_IOCTL_NOTIF_RECV, &q) != nil {
			continue
		}
		r := reply{id: q.id}
		switch target := int(int32(q.arguments[0])); {
		case q.call == unix.SYS_CONNECT:
			r.errno = -int32(q.connect(fd, proxy, refused))
		case target == 0 || inside(target):
			// The target is in a register, which the caller cannot change meanwhile.
			r.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
		case errors.Is(unix.Kill(target, 0), unix.ESRCH):
			r.errno = -int32(unix.ESRCH)
		default:
			r.errno = -int32(unix.EPERM)
		}
		_ = control(fd, unix.SECCOMP_IOCTL_NOTIF_SEND, &r)
	}
}

func pending(notifications uintptr) bool {
	watched := []unix.PollFd{{Fd: int32(notifications), Events: unix.POLLIN}}
	for {
		if _, err := unix.Poll(watched, -1); !errors.Is(err, unix.EINTR) {
			return watched[0].Revents&unix.POLLIN != 0
		}
	}
}

func control[T question | reply | replacement](notifications, operation uintptr, argument *T) error {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, notifications, operation, uintptr(unsafe.Pointer(argument)))
	if errno != 0 {
		return errno
	}
	return nil
}

// connect never lets the call itself go on, since the caller could change the
// address after it was read. It swaps the socket for one that is joined to the proxy.
func (q *question) connect(notifications uintptr, proxy netip.AddrPort, refused func(netip.AddrPort)) unix.Errno {
	if destination, known := q.destination(); known && destination != proxy {
		// A resolver that falls back to TCP is not the program's destination.
		if destination.IsValid() && destination.Port() != 53 {
			refused(destination)
		}
		return unix.EACCES
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return unix.ENOBUFS
	}
	defer func() { _ = unix.Close(socket) }()
	flags := q.socketFlags()
	swap := replacement{q.id, unix.SECCOMP_ADDFD_FLAG_SETFD, uint32(socket), uint32(q.arguments[0]), flags & unix.O_CLOEXEC}
	if unix.Connect(socket, &unix.SockaddrInet4{Addr: proxy.Addr().As4(), Port: int(proxy.Port())}) != nil ||
		unix.SetsockoptInt(socket, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1) != nil ||
		unix.SetNonblock(socket, flags&unix.O_NONBLOCK != 0) != nil ||
		control(notifications, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &swap) != nil {
		return unix.ECONNREFUSED
	}
	return 0
}

// destination reads the caller's address, if this process may. One of another family than IP's is known, but not valid.
func (q *question) destination() (address netip.AddrPort, known bool) {
	var raw [unix.SizeofSockaddrInet6]byte
	size := min(uint64(len(raw)), q.arguments[2])
	local := []unix.Iovec{{Base: &raw[0], Len: size}}
	if _, err := unix.ProcessVMReadv(int(q.thread), local, []unix.RemoteIovec{{Base: uintptr(q.arguments[1]), Len: int(size)}}, 0); err != nil {
		return netip.AddrPort{}, false
	}
	port := binary.BigEndian.Uint16(raw[2:])
	switch binary.NativeEndian.Uint16(raw[:]) {
	case unix.AF_INET:
		address = netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[4:])), port)
	case unix.AF_INET6:
		address = netip.AddrPortFrom(netip.AddrFrom16([16]byte(raw[8:])).Unmap(), port)
	}
	return address, true
}

// socketFlags returns the flags of the caller's socket, or those that most programs set.
func (q *question) socketFlags() uint32 {
	var position, flags uint32
	info, _ := os.ReadFile(fmt.Sprintf("/proc/%d/fdinfo/%d", q.thread, int32(q.arguments[0])))
	if _, err := fmt.Sscanf(string(info), "pos: %d\nflags: %o", &position, &flags); err != nil {
		return unix.O_CLOEXEC | unix.O_NONBLOCK
	}
	return flags
}
