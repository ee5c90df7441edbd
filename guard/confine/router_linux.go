package confine

import (
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"

	"mcpm/guard/confine/egress"
	"mcpm/guard/confine/jail"
	"mcpm/spec/host"
)

// These addresses exist inside the sandbox's network namespace.
var (
	loopbackAddress = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	resolverAddress = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 77, 0, 1}), 53)
	proxyAddress    = netip.AddrPortFrom(resolverAddress.Addr(), 3128)
)

// router is the network of a sandbox with namespaces. Each allowed host name gets its own loopback address inside
// the namespace, where a listener forwards to the real host.
type router struct {
	gate  *egress.Gate
	names map[string]netip.Addr
	// routes are in the order in which the helper sends their sockets.
	routes  []route
	sockets []io.Closer
	refused *refusalReporter
}

// route is a listener inside the sandbox. name is the host that it forwards to, or "" for the resolver and the proxy.
type route struct {
	address netip.AddrPort
	name    string
}

func newRouter(sandbox Sandbox) *router {
	r := &router{
		gate: egress.New(sandbox.Network, sandbox.OnRefused).OnConnect(sandbox.OnConnected), names: map[string]netip.Addr{},
		refused: newRefusalReporter(sandbox),
	}
	r.add(resolverAddress, "")
	for _, pattern := range sandbox.Network {
		if pattern.Wildcard() {
			r.add(proxyAddress, "")
			continue
		}
		for _, port := range pattern.Ports() {
			r.add(netip.AddrPortFrom(r.addressOf(pattern), port), pattern.Name)
		}
	}
	return r
}

func (r *router) add(address netip.AddrPort, name string) {
	if !r.listensAt(address) {
		r.routes = append(r.routes, route{address, name})
	}
}

func (r *router) listensAt(address netip.AddrPort) bool {
	return slices.ContainsFunc(r.routes, func(known route) bool { return known.address == address })
}

func (r *router) addressOf(pattern host.Pattern) netip.Addr {
	if address, err := netip.ParseAddr(pattern.Name); err == nil {
		return address
	}
	if pattern.Name == "localhost" {
		return loopbackAddress
	}
	if _, known := r.names[pattern.Name]; !known {
		count := len(r.names) + 1
		r.names[pattern.Name] = netip.AddrFrom4([4]byte{127, 78, byte(count >> 8), byte(count)})
	}
	return r.names[pattern.Name]
}

func (r *router) hostsFile() string {
	var text strings.Builder
	// Programs often look up their own host name, which must not be reported as an attempt to leave the sandbox.
	hostname, _ := os.Hostname()
	if _, listed := r.names[strings.ToLower(hostname)]; listed {
		hostname = ""
	}
	fmt.Fprintln(&text, loopbackAddress, "localhost", hostname)
	for name, address := range r.names {
		fmt.Fprintln(&text, address, name)
	}
	return text.String()
}

// env returns the proxy variables, if a wildcard host needs the proxy. NO_PROXY omits the listed hosts, because
// programs would apply it to their subdomains too.
func (r *router) env() []string {
	if !r.listensAt(proxyAddress) {
		return nil
	}
	return egress.ProxyEnv("http://"+proxyAddress.String(), []string{"localhost", "127.0.0.1", "::1"})
}

func (r *router) listeners() (listeners []jail.Listener) {
	for _, route := range r.routes {
		listeners = append(listeners, jail.Listener{
			IP: route.address.Addr().AsSlice(), Port: route.address.Port(), UDP: route.address == resolverAddress,
		})
	}
	return listeners
}

func (r *router) proxy() netip.AddrPort { return netip.AddrPort{} }

func (r *router) acceptSocket(file *os.File) (taken bool, err error) {
	if len(r.sockets) == len(r.routes) {
		return false, nil
	}
	return true, r.serve(file)
}

// serve starts serving the next route on the given socket.
func (r *router) serve(file *os.File) error {
	defer file.Close()
	next := r.routes[len(r.sockets)]
	if next.address == resolverAddress {
		conn, err := net.FilePacketConn(file)
		if err != nil {
			return err
		}
		r.sockets = append(r.sockets, conn)
		go r.gate.ServeDNS(conn)
		return nil
	}
	listener, err := net.FileListener(file)
	if err != nil {
		return err
	}
	r.sockets = append(r.sockets, listener)
	if next.address == proxyAddress {
		go r.gate.ServeProxy(listener, "")
	} else {
		go r.gate.Forward(listener, next.name, next.address.Port())
	}
	return nil
}

// reportRefused reports a connection that no route serves, using the host name that the program looked up.
func (r *router) reportRefused(destination netip.AddrPort) {
	if r.listensAt(destination) {
		return
	}
	name := destination.Addr().String()
	for listed, address := range r.names {
		if address == destination.Addr() {
			name = listed
		}
	}
	r.refused.reportRefused(name, destination.Port())
}

func (r *router) close() {
	for _, socket := range r.sockets {
		socket.Close()
	}
}
