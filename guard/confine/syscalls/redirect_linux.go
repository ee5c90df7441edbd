package syscalls

import (
	"fmt"
	"net"
	"net/netip"
	"os"

	"golang.org/x/sys/unix"
)

// Redirector is the network of a sandbox that shares the machine's network namespace. Every socket that the program
// can use is connected to the redirector, and to nothing else.
type Redirector struct {
	// Redirect returns the function that serves a TCP connection to an address, or an error if that is not allowed.
	// The address is the zero value if the supervisor may not read the program's memory.
	Redirect func(to netip.AddrPort) (serve func(*net.TCPConn), err error)
	// ServeDNS answers the queries on a connection, which keeps message boundaries, and then closes it.
	ServeDNS func(net.Conn)
}

const dnsPort = 53

// connectShared answers a connect call without a network namespace. The call never continues in the kernel, because
// the caller could change the address after the check.
func (c caller) connectShared() error {
	address, err := c.readSocketAddress()
	to := address.addrPort()
	switch {
	case address.unixPath() != "" && c.UnixSockets:
		return c.connectUnix(address.unixPath())
	case err == nil && !to.IsValid():
		return unix.EACCES
	case !c.isTCP() && to.Port() == dnsPort:
		return nil // The socket came from newDNSSocket, and so is connected already.
	case !c.isTCP() || to.Port() == dnsPort:
		return unix.EACCES
	}
	serve, err := c.Redirector.Redirect(to)
	if err != nil {
		return unix.EACCES
	}
	return c.replaceSocket(serve)
}

// replaceSocket replaces the caller's socket with one end of a new loopback connection, and serves the other end.
func (c caller) replaceSocket(serve func(*net.TCPConn)) error {
	programEnd, servedEnd, err := tcpPair()
	if err != nil {
		return unix.ENOBUFS
	}
	defer programEnd.Close()
	flags, fd := c.socketFlags(), programEnd.Fd()
	replace := addFDRequest{
		c.id, unix.SECCOMP_ADDFD_FLAG_SETFD, uint32(fd), uint32(c.arguments[0]), flags & unix.O_CLOEXEC,
	}
	err = unix.SetNonblock(int(fd), flags&unix.O_NONBLOCK != 0)
	if err == nil {
		_, err = ioctl(c.notifications, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &replace)
	}
	if err != nil {
		_ = servedEnd.Close()
		return unix.ECONNREFUSED
	}
	go serve(servedEnd)
	return nil
}

// tcpPair returns the two ends of a new loopback connection.
func tcpPair() (dialled *os.File, accepted *net.TCPConn, err error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = listener.Close() }()
	client, err := net.DialTCP("tcp4", nil, listener.Addr().(*net.TCPAddr))
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = client.Close() }()
	for {
		accepted, err = listener.AcceptTCP()
		if err != nil {
			return nil, nil, err
		}
		if accepted.RemoteAddr().String() == client.LocalAddr().String() {
			break
		}
		_ = accepted.Close() // Another process on the machine has connected first.
	}
	dialled, err = client.File()
	if err != nil {
		_ = accepted.Close()
	}
	return dialled, accepted, err
}

// socketFlags returns the flags of the caller's socket. If it cannot read them, it returns the flags that most
// programs set.
func (c caller) socketFlags() uint32 {
	var position, flags uint32
	info, _ := os.ReadFile(c.procPath(fmt.Sprint("fdinfo/", int32(c.arguments[0]))))
	if _, err := fmt.Sscanf(string(info), "pos: %d\nflags: %o", &position, &flags); err != nil {
		return unix.O_CLOEXEC | unix.O_NONBLOCK
	}
	return flags
}

// newDNSSocket answers a request for a UDP socket. A real one could send to any host, so the caller gets a Unix
// socket that is connected to the sandbox's DNS server.
func (c caller) newDNSSocket() error {
	flags := int(c.arguments[1])
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC|flags&unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return err
	}
	ours := os.NewFile(uintptr(pair[0]), "dns")
	defer func() { _ = ours.Close() }()
	conn, err := net.FileConn(ours)
	if err != nil {
		closeFD(pair[1])
		return unix.ENOBUFS
	}
	go c.Redirector.ServeDNS(conn)
	c.returnDescriptor(c.notifications, pair[1], flags)
	return errAnswered
}
