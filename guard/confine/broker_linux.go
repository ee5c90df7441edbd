package confine

import (
	"crypto/rand"
	"net"
	"net/netip"
	"net/url"
	"os"

	"mcpm/guard/confine/egress"
)

// broker is the network of a sandbox without namespaces: a proxy on the
// machine's loopback, which is all that the program can be connected to.
type broker struct {
	listener net.Listener
	// credential keeps the machine's other users from the proxy.
	credential string
	refused    *refusals
}

func newBroker(sandbox Sandbox) (*broker, error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	b := &broker{listener, rand.Text(), newRefusals(sandbox)}
	go egress.New(sandbox.Network, sandbox.Refused).Watch(sandbox.Reached).ServeProxy(listener, b.credential)
	return b, nil
}

func (b *broker) env() []string {
	proxy := url.URL{Scheme: "http", User: url.UserPassword(egress.User, b.credential), Host: b.listener.Addr().String()}
	return egress.ProxyEnv(proxy.String(), nil)
}

func (b *broker) take(*os.File) (taken bool, err error) { return false, nil }

func (b *broker) proxy() netip.AddrPort {
	address := b.listener.Addr().(*net.TCPAddr).AddrPort()
	return netip.AddrPortFrom(address.Addr().Unmap(), address.Port())
}

// report tells of an attempt to connect without the proxy.
func (b *broker) report(destination netip.AddrPort) {
	b.refused.report(destination.Addr().String(), destination.Port())
}

func (b *broker) close() { _ = b.listener.Close() }
