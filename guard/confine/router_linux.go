package confine

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"mcpm/guard/confine/egress"
	"mcpm/guard/confine/jail"
	"mcpm/spec/host"
)

// These addresses exist inside the sandbox's network namespace.
var (
	loopbackAddress = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	resolverAddress = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 77, 0, 1}), 53)
	// proxyAddress is where the proxy variables point. A sandbox without namespaces has no listener there, and its
	// supervisor hands each connection to the gateway.
	proxyAddress = netip.AddrPortFrom(resolverAddress.Addr(), 3128)
)

const (
	// maxListeners limits the open files that a program can cause. The oldest listener is closed to make room.
	maxListeners = 512
	// maxQueries limits how many DNS queries are answered at once, and maxQuerySize the length of each.
	maxQueries   = 16
	maxQuerySize = 1500
	// retryPause is the wait after a temporary failure, such as running out of file descriptors.
	retryPause = 50 * time.Millisecond
)

// router is the network of a sandbox with namespaces. For each allowed address and port, it has a listener inside the
// namespace that forwards to the real host. It opens the listener when the program looks the host up or connects.
type router struct {
	gateway *egress.Gateway
	// initial lists the sockets that the helper opens before the program starts, in the order in which it sends them.
	initial []netip.AddrPort
	// listen opens a listener inside the namespace.
	listen func(ip []byte, port uint16) (*os.File, error)

	mutex sync.Mutex
	// sockets holds every open listener, and the DNS server's socket, by address.
	sockets map[netip.AddrPort]io.Closer
	// opened lists the listeners that were opened on demand, oldest first.
	opened []netip.AddrPort
	closed bool
}

func newRouter(sandbox Sandbox) *router {
	r := &router{
		gateway: sandbox.newGateway(), initial: []netip.AddrPort{resolverAddress}, sockets: map[netip.AddrPort]io.Closer{},
	}
	if slices.ContainsFunc(sandbox.Network, host.Pattern.Wildcard) {
		r.initial = append(r.initial, proxyAddress)
	}
	// A listed address needs no lookup, so its listener must exist from the start in case there is no supervisor.
	for _, pattern := range sandbox.Network {
		if !pattern.Local() {
			continue
		}
		address, err := netip.ParseAddr(pattern.Name)
		if err != nil {
			address = loopbackAddress
		}
		for _, port := range pattern.Ports() {
			if listed := netip.AddrPortFrom(address, port); !slices.Contains(r.initial, listed) {
				r.initial = append(r.initial, listed)
			}
		}
	}
	return r
}

// env returns the proxy variables, if a wildcard is listed. No program needs them, but a stack may rely on them.
func (r *router) env() []string {
	if !slices.Contains(r.initial, proxyAddress) {
		return nil
	}
	return egress.ProxyEnv("http://"+proxyAddress.String(), "localhost,127.0.0.1,::1")
}

func (r *router) initialListeners() (listeners []jail.Listener) {
	for _, address := range r.initial {
		listeners = append(listeners, jail.Listener{
			IP: address.Addr().AsSlice(), Port: address.Port(), UDP: address == resolverAddress,
		})
	}
	return listeners
}

// acceptInitial starts serving a file that the helper sent, if it is one of the initial sockets. taken is false once
// all of those have arrived.
func (r *router) acceptInitial(ctx context.Context, file *os.File) (taken bool, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.initial) == 0 {
		return false, nil
	}
	address := r.initial[0]
	r.initial = r.initial[1:]
	if address != resolverAddress {
		return true, r.serveTCP(ctx, address, file)
	}
	defer file.Close()
	conn, err := net.FilePacketConn(file)
	if err == nil {
		r.sockets[address] = conn
		go r.serveDNS(ctx, conn)
	}
	return true, err
}

// route makes sure that there is a listener for an address, if the program may connect to it.
func (r *router) route(ctx context.Context, to netip.AddrPort) error {
	if to == resolverAddress || to == proxyAddress {
		return nil // Neither is an attempt to leave the sandbox. A resolver may fall back to TCP.
	}
	destination := r.gateway.Destination(to)
	if err := r.gateway.Check(destination); err != nil {
		return err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.closed || r.sockets[to] != nil {
		return nil
	}
	if len(r.opened) == maxListeners {
		r.sockets[r.opened[0]].Close()
		delete(r.sockets, r.opened[0])
		r.opened = r.opened[1:]
	}
	file, err := r.listen(to.Addr().AsSlice(), to.Port())
	if err == nil {
		err = r.serveTCP(ctx, to, file)
	}
	if err != nil {
		r.gateway.OnFailure(egress.Failure{Destination: destination.String(), Why: err.Error()})
		return err
	}
	r.opened = append(r.opened, to)
	return nil
}

// serveTCP starts forwarding the connections to a listener. The caller must hold the mutex.
func (r *router) serveTCP(ctx context.Context, address netip.AddrPort, file *os.File) error {
	defer file.Close()
	listener, err := net.FileListener(file)
	if err != nil {
		return err
	}
	r.sockets[address] = listener
	if address == proxyAddress {
		go r.gateway.ServeProxy(listener, "")
		return nil
	}
	go func() {
		for {
			conn, err := listener.Accept()
			switch {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil:
				time.Sleep(retryPause)
			default:
				go r.gateway.Forward(ctx, conn.(*net.TCPConn), r.gateway.Destination(address))
			}
		}
	}()
	return nil
}

// serveDNS answers the program's DNS queries until conn is closed. It opens the listeners for an address before it
// gives that address out.
func (r *router) serveDNS(ctx context.Context, conn net.PacketConn) {
	var queries errgroup.Group
	queries.SetLimit(maxQueries)
	for {
		query := make([]byte, maxQuerySize)
		size, from, err := conn.ReadFrom(query)
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(retryPause)
		default:
			queries.Go(func() error {
				// A listener that cannot be opened is reported, and the connection to it then fails.
				answer, err := r.gateway.Answer(ctx, query[:size], func(to netip.AddrPort) { _ = r.route(ctx, to) })
				if err == nil {
					_, err = conn.WriteTo(answer, from)
				}
				return err
			})
		}
	}
}

func (r *router) close() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.closed = true
	for _, socket := range r.sockets {
		socket.Close()
	}
}
