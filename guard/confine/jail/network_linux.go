package jail

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// openNetwork brings up loopback, which is the sandbox's only interface, and sends the parent a socket for each
// listener. It then opens further listeners whenever the parent asks.
func openNetwork(listeners []Listener, parent channel) error {
	if err := configureInterface("lo", unix.SIOCSIFFLAGS, func(request *unix.Ifreq) error {
		request.SetUint16(unix.IFF_UP)
		return nil
	}); err != nil {
		return fmt.Errorf("bring up the loopback interface: %w", err)
	}
	for i, listener := range listeners {
		if err := listener.openAndSend(i, parent); err != nil {
			return err
		}
	}
	go serveListeners(listenersFD, len(listeners))
	return nil
}

// serveListeners answers [Helper.Listen] until the parent is gone. count is the number of listeners so far.
func serveListeners(parent channel, count int) {
	for ; ; count++ {
		request, _, err := parent.receive()
		if err != nil {
			return
		}
		listener := Listener{Port: binary.BigEndian.Uint16(request), IP: request[2:]}
		if err := listener.openAndSend(count, parent); err != nil {
			reportFailure(parent, err)
		}
	}
}

// Listen opens a TCP listener inside the sandbox's network namespace. It must not be called concurrently.
func (h *Helper) Listen(ip []byte, port uint16) (*os.File, error) {
	if _, err := h.listeners.Write(append(binary.BigEndian.AppendUint16(nil, port), ip...)); err != nil {
		return nil, err
	}
	message, file, err := channel(h.listeners.Fd()).receive()
	if err == nil && file == nil {
		err = errors.New(string(message[1:]))
	}
	return file, err
}

// openAndSend opens the listener and sends it to the parent. number must differ for each listener.
func (l Listener) openAndSend(number int, parent channel) error {
	fd, err := l.open("lo:" + strconv.Itoa(number))
	if err != nil {
		return fmt.Errorf("listen on port %d of the address %d: %w", l.Port, l.IP, err)
	}
	return parent.sendFile(fd)
}

// open returns a socket that is bound to the listener's address. If loopback lacks that address, open adds it under the
// interface name alias.
func (l Listener) open(alias string) (fd int, err error) {
	family, local := l.address()
	kind := unix.SOCK_STREAM
	if l.UDP {
		kind = unix.SOCK_DGRAM
	}
	fd, err = unix.Socket(family, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	// SO_REUSEADDR lets a listener be opened again while the connections of an earlier one are still open.
	err = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
	// The only UDP listener is the DNS server. Its address is added although it is local already, because glibc resolves
	// no names to IPv4 on a machine whose only IPv4 address is 127.0.0.1.
	if err == nil && (l.UDP || unix.Bind(fd, local) != nil) {
		err = l.bindToNewAddress(fd, alias)
	}
	if err == nil && !l.UDP {
		err = unix.Listen(fd, unix.SOMAXCONN)
	}
	if err != nil {
		closeFD(fd)
	}
	return fd, err
}

func (l Listener) bindToNewAddress(fd int, alias string) error {
	if err := l.addAddress(alias); err != nil && !errors.Is(err, unix.EEXIST) {
		return err
	}
	// IP_FREEBIND is needed because a new IPv6 address is tentative for a moment.
	if err := unix.SetsockoptInt(fd, unix.SOL_IP, unix.IP_FREEBIND, 1); err != nil {
		return err
	}
	_, local := l.address()
	return unix.Bind(fd, local)
}

func (l Listener) address() (family int, address unix.Sockaddr) {
	if l.isIPv4() {
		return unix.AF_INET, &unix.SockaddrInet4{Addr: [4]byte(l.IP), Port: int(l.Port)}
	}
	return unix.AF_INET6, &unix.SockaddrInet6{Addr: [16]byte(l.IP), Port: int(l.Port)}
}

func (l Listener) isIPv4() bool { return len(l.IP) == 4 }

// addAddress adds the listener's address to loopback.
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
	// This is the kernel's struct in6_ifreq.
	request := struct {
		address       [16]byte
		prefix, index uint32
	}{[16]byte(l.IP), 128, loopbackIndex}
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), unix.SIOCSIFADDR, uintptr(unsafe.Pointer(&request)))
	return errnoOrNil(errno)
}

// configureInterface performs an ioctl on a network interface. fill sets the request's value.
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
