package jail

import (
	"errors"
	"fmt"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// openNetwork brings up loopback, which is the sandbox's only interface, and sends the parent a socket for each
// listener.
func openNetwork(listeners []Listener, parent channel) error {
	if err := configureInterface("lo", unix.SIOCSIFFLAGS, func(request *unix.Ifreq) error {
		request.SetUint16(unix.IFF_UP)
		return nil
	}); err != nil {
		return fmt.Errorf("bring up the loopback interface: %w", err)
	}
	for i, listener := range listeners {
		fd, err := listener.open("lo:" + strconv.Itoa(i))
		if err == nil {
			err = parent.sendFile(fd)
		}
		if err != nil {
			return fmt.Errorf("listen on port %d of the address %d: %w", listener.Port, listener.IP, err)
		}
	}
	return nil
}

func (l Listener) open(alias string) (int, error) {
	if err := l.addAddress(alias); err != nil && !errors.Is(err, unix.EEXIST) {
		return -1, err
	}
	family, local := l.address()
	kind := unix.SOCK_STREAM
	if l.UDP {
		kind = unix.SOCK_DGRAM
	}
	fd, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	// IP_FREEBIND is needed because a new IPv6 address is tentative for a moment.
	if err := unix.SetsockoptInt(fd, unix.SOL_IP, unix.IP_FREEBIND, 1); err != nil {
		return -1, err
	}
	if err := unix.Bind(fd, local); err != nil || l.UDP {
		return fd, err
	}
	return fd, unix.Listen(fd, unix.SOMAXCONN)
}

func (l Listener) address() (family int, address unix.Sockaddr) {
	if l.isIPv4() {
		return unix.AF_INET, &unix.SockaddrInet4{Addr: [4]byte(l.IP), Port: int(l.Port)}
	}
	return unix.AF_INET6, &unix.SockaddrInet6{Addr: [16]byte(l.IP), Port: int(l.Port)}
}

func (l Listener) isIPv4() bool { return len(l.IP) == 4 }

// addAddress adds the listener's address to loopback. It adds 127.x addresses too, because glibc resolves no names
// to IPv4 on a machine whose only IPv4 address is 127.0.0.1.
func (l Listener) addAddress(alias string) error {
	if l.isIPv4() {
		return configureInterface(alias, unix.SIOCSIFADDR, func(r *unix.Ifreq) error { return r.SetInet4Addr(l.IP) })
	}
	fd, err := unix.Socket(unix.AF_INET6, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer closeFD(fd)
	const loopbackIndex = 1
	request := struct {
		address       [16]byte
		prefix, index uint32
	}{[16]byte(l.IP), 128, loopbackIndex}
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), unix.SIOCSIFADDR, uintptr(unsafe.Pointer(&request)))
	return errnoOrNil(errno)
}

func configureInterface(name string, operation uint, fill func(*unix.Ifreq) error) error {
	request, err := unix.NewIfreq(name)
	if err != nil {
		return err
	}
	if err := fill(request); err != nil {
		return err
	}
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer closeFD(fd)
	return unix.IoctlIfreq(fd, operation, request)
}

func errnoOrNil(errno unix.Errno) error {
	if errno == 0 {
		return nil
	}
	return errno
}
