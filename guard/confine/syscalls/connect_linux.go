package syscalls

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// connectInNamespace answers a connect call in a network namespace. If the program can have Unix sockets, the call
// never continues in the kernel, because the caller could swap in the path of any socket after the check.
func (c caller) connectInNamespace() error {
	address, err := c.readSocketAddress()
	if to := address.addrPort(); to.IsValid() && c.isTCP() {
		if err := c.route(to); err != nil {
			return err
		}
	}
	switch {
	case !c.UnixSockets:
		return errContinue
	case err != nil:
		return err
	case address.unixPath() != "":
		return c.connectUnix(address.unixPath())
	}
	return c.connectTo(address, nil)
}

// route prepares for a TCP connection, or returns the error that the caller gets.
func (c caller) route(to netip.AddrPort) error {
	const firstEphemeralPort = 32768
	isLocal := to.Addr().IsUnspecified() || to.Addr().IsLoopback()
	switch {
	case isLocal && hasListener(c.procPath("net"), to.Port()):
		return nil // Something inside the sandbox listens there already.
	case isLocal && to.Port() >= firstEphemeralPort && !hasListener("/proc/self/net", to.Port()):
		return nil // The program is most likely waiting for its own child to listen, which is not worth a report.
	case c.Route(to) == nil:
		return nil
	case isLocal:
		return unix.ECONNREFUSED // A program that waits for a port expects this error.
	}
	return unix.EACCES
}

// connectTo connects the caller's own socket to an address. file, if not nil, is a file that must stay open until then,
// and connectTo closes it.
func (c caller) connectTo(address socketAddress, file *os.File) error {
	socket, err := c.takeSocket()
	if err != nil {
		file.Close()
		return err
	}
	return c.inBackground(func(notifications uintptr) {
		err := address.call(unix.SYS_CONNECT, socket)
		socket.Close()
		file.Close()
		c.answer(notifications, 0, err)
	})
}

// isTCP reports whether the call's socket is a TCP socket, or might be.
func (c caller) isTCP() bool {
	var name [32]byte
	size, err := unix.Getxattr(c.procPath(fmt.Sprint("fd/", int32(c.arguments[0]))), "system.sockprotoname", name[:])
	return err != nil || strings.Contains(string(name[:size]), "TCP")
}

// hasListener reports whether a network namespace, given as a "net" folder in /proc, has a TCP listener on a port.
func hasListener(netFolder string, port uint16) bool {
	const listening = "0A" // This is TCP_LISTEN in the column of states.
	for _, table := range []string{"tcp", "tcp6"} {
		sockets, _ := os.ReadFile(netFolder + "/" + table)
		for line := range strings.Lines(string(sockets)) {
			fields := strings.Fields(line)
			if len(fields) > 3 && fields[3] == listening && strings.HasSuffix(fields[1], fmt.Sprintf(":%04X", port)) {
				return true
			}
		}
	}
	return false
}

// socketAddress is the supervisor's own copy of a struct sockaddr.
type socketAddress []byte

// readSocketAddress copies the address argument of connect or bind from the caller's memory.
func (c caller) readSocketAddress() (socketAddress, error) {
	const familySize, maxSize = 2, 128
	size := uint32(c.arguments[2])
	if size < familySize || size > maxSize {
		return nil, unix.EINVAL
	}
	address := make(socketAddress, size)
	_, err := unix.ProcessVMReadv(int(c.thread), []unix.Iovec{{Base: &address[0], Len: uint64(size)}},
		[]unix.RemoteIovec{{Base: uintptr(c.arguments[1]), Len: int(size)}}, 0)
	if err != nil {
		return nil, err
	}
	return address, nil
}

// addrPort returns the IP address and port, which are not valid if the address is of another family.
func (a socketAddress) addrPort() netip.AddrPort {
	const minSizeInet6 = 24 // The scope id at the end is optional.
	switch {
	case len(a) >= unix.SizeofSockaddrInet4 && binary.NativeEndian.Uint16(a) == unix.AF_INET:
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(a[4:])), binary.BigEndian.Uint16(a[2:]))
	case len(a) >= minSizeInet6 && binary.NativeEndian.Uint16(a) == unix.AF_INET6:
		return netip.AddrPortFrom(netip.AddrFrom16([16]byte(a[8:])).Unmap(), binary.BigEndian.Uint16(a[2:]))
	}
	return netip.AddrPort{}
}

// unixPath returns the path of a Unix socket. It returns "" for an abstract socket, and for another family.
func (a socketAddress) unixPath() string {
	if len(a) == 0 || binary.NativeEndian.Uint16(a) != unix.AF_UNIX {
		return ""
	}
	return unix.ByteSliceToString(a[2:])
}

func unixAddress(path string) socketAddress {
	return append(binary.NativeEndian.AppendUint16(nil, unix.AF_UNIX), path...)
}

// call makes the system call connect or bind with the address.
func (a socketAddress) call(number uintptr, socket *os.File) error {
	for {
		_, _, errno := unix.Syscall(number, socket.Fd(), uintptr(unsafe.Pointer(&a[0])), uintptr(len(a)))
		if errno == 0 {
			return nil
		}
		if errno != unix.EINTR {
			return errno
		}
	}
}
