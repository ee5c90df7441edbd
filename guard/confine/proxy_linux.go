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
	b := &proxyNetwork{listener, rand.Text(), newRefusalReporter(sandbox)}
	go egress.New(sandbox.Network, sandbox.OnRefused).OnConnect(sandbox.OnConnected).ServeProxy(listener, b.credential)
	return b, nil
}

func (b *proxyNetwork) env() []string {
	proxy := url.URL{Scheme: "http", User: url.UserPassword(egress.User, b.credential), Host: b.listener.Addr().String()}
	return egress.ProxyEnv(proxy.String(), nil)
}

func (b *proxyNetwork) take(*os.File) (taken bool, err error) { return false, nil }

func (b *proxyNetwork) proxy() netip.AddrPort {
	address := b.listener.Addr().(*net.TCPAddr).AddrPort()
	return netip.AddrPortFrom(address.Addr().Unmap(), address.Port())
}

// report reports an attempt to connect without the proxy.
func (b *proxyNetwork) report(destination netip.AddrPort) {
	b.refused.report(destination.Addr().String(), destination.Port())
}

func (b *proxyNetwork) close() { _ = b.listener.Close() }
