package confine

import (
	"crypto/rand"
	"net"
	"net/netip"
	"net/url"
	"os"

	"mcpm/guard/confine/egress"
)

// proxyNetwork is the network of a sandbox without namespaces. The program can connect only to a proxy on the
// machine's loopback interface.
type proxyNetwork struct {
	listener net.Listener
	// credential keeps the machine's other users from using the proxy.
	credential string
	refused    *refusalReporter
}

func newProxyNetwork(sandbox Sandbox) (*proxyNetwork, error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	n := &proxyNetwork{listener, rand.Text(), newRefusalReporter(sandbox)}
	go egress.New(sandbox.Network, sandbox.OnRefused).OnConnect(sandbox.OnConnected).ServeProxy(listener, n.credential)
	return n, nil
}

func (n *proxyNetwork) env() []string {
	proxy := url.URL{Scheme: "http", User: url.UserPassword(egress.User, n.credential), Host: n.listener.Addr().String()}
	return egress.ProxyEnv(proxy.String(), nil)
}

func (n *proxyNetwork) acceptSocket(*os.File) (taken bool, err error) { return false, nil }

func (n *proxyNetwork) proxy() netip.AddrPort {
	address := n.listener.Addr().(*net.TCPAddr).AddrPort()
	return netip.AddrPortFrom(address.Addr().Unmap(), address.Port())
}

// reportRefused reports an attempt to connect without the proxy.
func (n *proxyNetwork) reportRefused(destination netip.AddrPort) {
	n.refused.reportRefused(destination.Addr().String(), destination.Port())
}

func (n *proxyNetwork) close() { _ = n.listener.Close() }
