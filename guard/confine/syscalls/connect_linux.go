package syscalls

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"

	"golang.org/x/sys/unix"
)

// connect answers a connect call. In a network namespace, it lets the kernel run the call. Without one that is
// unsafe, because the caller could change the address after the check, so connect replaces the caller's socket with
// one that is connected to the proxy.
func (s Supervisor) connect(n *notification, notifications uintptr) error {
	proxy := s.Proxy
	if !proxy.IsValid() {
		n.reportDestination(s.OnDial)
		return errContinue
	}
	if destination, known := n.destination(); known && destination != proxy {
		// Port 53 is a resolver falling back to TCP, not a destination that the program chose.
		if destination.IsValid() && destination.Port() != 53 {
			s.OnDial(destination)
		}
		return unix.EACCES
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return unix.ENOBUFS
	}
	defer func() { _ = unix.Close(socket) }()
	flags := n.socketFlags()
	swap := addFDRequest{
		n.id, unix.SECCOMP_ADDFD_FLAG_SETFD, uint32(socket), uint32(n.arguments[0]), flags & unix.O_CLOEXEC,
	}
	if unix.Connect(socket, &unix.SockaddrInet4{Addr: proxy.Addr().As4(), Port: int(proxy.Port())}) != nil ||
		unix.SetsockoptInt(socket, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1) != nil ||
		unix.SetNonblock(socket, flags&unix.O_NONBLOCK != 0) != nil {
		return unix.ECONNREFUSED
	}
	if _, err := ioctl(notifications, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &swap); err != nil {
		return unix.ECONNREFUSED
	}
	return nil
}

// destination reads the address from the caller's memory. known is false if this process may not read it. For a
// family other than IP, known is true but the address is not valid.
func (n *notification) destination() (address netip.AddrPort, known bool) {
	var raw [unix.SizeofSockaddrInet6]byte
	size := min(uint64(len(raw)), n.arguments[2])
	local := []unix.Iovec{{Base: &raw[0], Len: size}}
	_, err := unix.ProcessVMReadv(int(n.thread), local,
		[]unix.RemoteIovec{{Base: uintptr(n.arguments[1]), Len: int(size)}}, 0)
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

// socketFlags returns the flags of the caller's socket. If it cannot read them, it returns the flags that most
// programs set.
func (n *notification) socketFlags() uint32 {
	var position, flags uint32
	info, _ := os.ReadFile(fmt.Sprintf("/proc/%d/fdinfo/%d", n.thread, int32(n.arguments[0])))
	if _, err := fmt.Sscanf(string(info), "pos: %d\nflags: %o", &position, &flags); err != nil {
		return unix.O_CLOEXEC | unix.O_NONBLOCK
	}
	return flags
}
