package arbiter

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"

	"golang.org/x/sys/unix"
)

// connect lets the call itself go on only in a network namespace, since the caller could change the
// address after it was read. Otherwise it swaps the socket for one that is joined to the proxy.
func (a Arbiter) connect(q *question, notifications uintptr) error {
	proxy := a.Proxy
	if !proxy.IsValid() {
		q.watch(a.Dialled)
		return errKernel
	}
	if destination, known := q.destination(); known && destination != proxy {
		// A resolver that falls back to TCP is not the program's destination.
		if destination.IsValid() && destination.Port() != 53 {
			a.Dialled(destination)
		}
		return unix.EACCES
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return unix.ENOBUFS
	}
	defer func() { _ = unix.Close(socket) }()
	flags := q.socketFlags()
	swap := replacement{
		q.id, unix.SECCOMP_ADDFD_FLAG_SETFD, uint32(socket), uint32(q.arguments[0]), flags & unix.O_CLOEXEC,
	}
	if unix.Connect(socket, &unix.SockaddrInet4{Addr: proxy.Addr().As4(), Port: int(proxy.Port())}) != nil ||
		unix.SetsockoptInt(socket, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1) != nil ||
		unix.SetNonblock(socket, flags&unix.O_NONBLOCK != 0) != nil {
		return unix.ECONNREFUSED
	}
	if _, err := control(notifications, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &swap); err != nil {
		return unix.ECONNREFUSED
	}
	return nil
}

// destination reads the caller's address, if this process may. One of another family than IP's is known, but not valid.
func (q *question) destination() (address netip.AddrPort, known bool) {
	var raw [unix.SizeofSockaddrInet6]byte
	size := min(uint64(len(raw)), q.arguments[2])
	local := []unix.Iovec{{Base: &raw[0], Len: size}}
	_, err := unix.ProcessVMReadv(int(q.thread), local,
		[]unix.RemoteIovec{{Base: uintptr(q.arguments[1]), Len: int(size)}}, 0)
	if err != nil {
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
