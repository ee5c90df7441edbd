package confine

import (
	"crypto/rand"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"slices"

	"mcpm/guard/confine/arbiter"
	"mcpm/guard/confine/egress"
	"mcpm/guard/confine/jail"
	"mcpm/spec/host"
)

// broker is the network of a sandbox without namespaces: a proxy on the
// machine's loopback, which is all that the program can be connected to.
type broker struct {
	sandbox  Sandbox
	listener net.Listener
	// credential keeps the machine's other users from the proxy.
	credential string
	reported   map[netip.AddrPort]bool
}

func newBroker(sandbox Sandbox) (*broker, error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	b := &broker{sandbox, listener, rand.Text(), map[netip.AddrPort]bool{}}
	go egress.New(sandbox.Network, sandbox.Refused).ServeProxy(listener, b.credential)
	return b, nil
}

func (b *broker) env() []string {
	proxy := url.URL{Scheme: "http", User: url.UserPassword(egress.User, b.credential), Host: b.listener.Addr().String()}
	return egress.ProxyEnv(proxy.String(), nil)
}

func (b *broker) take(helper *jail.Helper, notifications *os.File) error {
	proxy, err := netip.ParseAddrPort(b.listener.Addr().String())
	if err != nil {
		return fmt.Errorf("find the proxy: %w", err)
	}
	go arbiter.Serve(notifications, helper.Encloses, proxy, b.report)
	return nil
}

// report tells of an attempt to connect without the proxy.
func (b *broker) report(destination netip.AddrPort) {
	// A program must not be able to fill the log.
	const mostReports = 100
	if b.sandbox.Refused == nil || b.reported[destination] || len(b.reported) == mostReports {
		return
	}
	b.reported[destination] = true
	var why string
	if slices.ContainsFunc(b.sandbox.Network, func(p host.Pattern) bool { return p.Matches(destination.Addr().String(), destination.Port()) }) {
		why = "without user namespaces it can be reached only through the proxy, which the server did not use"
	}
	b.sandbox.Refused(destination.String(), why)
}

func (b *broker) close() { _ = b.listener.Close() }
