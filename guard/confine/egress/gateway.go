// Package egress is a sandbox's only route to the network. It runs outside the sandbox, and forwards connections
// from inside it to the listed hosts, which are those that [Config.Patterns] match.
//
// A program needs no setting to use the gateway. The gateway's DNS server gives each listed name a made-up address, and
// a connection to that address is forwarded to the name. Where a sandbox cannot redirect connections, the gateway also
// serves as an HTTP proxy.
package egress

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"mcpm/guard/broker"
	"mcpm/spec/host"
	"mcpm/spec/remedy"
)

// Config says where a gateway may connect, and how.
type Config struct {
	Patterns []host.Pattern
	// Upstream is the machine's own proxy, or nil if it has none.
	Upstream Upstream
	// Roots, if set, returns the certificate authorities for the TLS connections that the gateway makes itself.
	Roots func() (*x509.CertPool, error)
	// Broker, if set, takes the allowed connections to the hosts that it handles. It connects through the gateway too.
	Broker *broker.Broker
	// OnFailure and OnConnected are called for each attempt to connect, possibly from several goroutines at once.
	OnFailure   func(Failure)
	OnConnected func(destination string)
}

// Upstream is a proxy through which the machine reaches other hosts.
type Upstream interface {
	// Proxies reports whether connections to a HOST:PORT go through the proxy.
	Proxies(address string) bool
	// Tunnel connects to a HOST:PORT through the proxy.
	Tunnel(ctx context.Context, address string) (net.Conn, error)
}

// Failure describes a connection that was refused or could not be made.
type Failure struct {
	// Destination is NAME:PORT, or only NAME for a DNS query.
	Destination string
	// Why is a clause that gives the cause. It is empty if the destination is simply not listed.
	Why string
	// Missing is the pattern that would allow the connection. It is empty if no further pattern would help.
	Missing string
	// AtProxy is true if the machine's proxy is the cause, and AtBroker if the broker is.
	AtProxy, AtBroker bool
}

// Gateway connects to the hosts that its patterns allow, and to no others.
type Gateway struct {
	Config
	// brokered is nil if there is no broker.
	brokered *broker.Proxy
	names    addressBook
	resolver resolver
	dial     func(ctx context.Context, address netip.AddrPort) (net.Conn, error)
}

// resolver is the part of [net.Resolver] that a gateway uses.
type resolver interface {
	LookupNetIP(ctx context.Context, network, name string) ([]netip.Addr, error)
	LookupSRV(ctx context.Context, service, protocol, name string) (string, []*net.SRV, error)
	LookupTXT(ctx context.Context, name string) ([]string, error)
}

// New returns a gateway.
func New(config Config) *Gateway {
	if config.OnFailure == nil {
		config.OnFailure = func(Failure) {}
	}
	if config.OnConnected == nil {
		config.OnConnected = func(string) {}
	}
	dial := func(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", address.String())
	}
	g := &Gateway{Config: config, resolver: net.DefaultResolver, dial: dial}
	if config.Broker != nil {
		g.brokered = config.Broker.Proxy(broker.Route{
			Dial: g.connectTo, Roots: config.Roots,
			OnRefused: func(to host.Pattern, why string) {
				g.OnFailure(Failure{Destination: to.String(), Why: why, AtBroker: true})
			},
		})
	}
	return g
}

// brokeredNames returns the names of a destination that the broker handles. It leaves out a name that the patterns do
// not allow, so that the connection is refused in the usual way.
func (g *Gateway) brokeredNames(to host.Pattern) []host.Pattern {
	names := []host.Pattern{to}
	// localhost gets no made-up address, so a connection to a loopback address may be meant for it.
	if address, _ := netip.ParseAddr(to.Name); slices.Contains(loopback, address) {
		names = append(names, host.Pattern{Name: localhost, Port: to.Port})
	}
	return slices.DeleteFunc(names, func(name host.Pattern) bool {
		return g.brokered == nil || !g.brokered.Handles(name) || !g.isListed(name)
	})
}

// isListed reports whether the patterns allow a destination. No wildcard allows a private address, or localhost.
func (g *Gateway) isListed(to host.Pattern) bool {
	listed := slices.ContainsFunc(g.Patterns, func(p host.Pattern) bool { return p.Matches(to.Name, to.Port) })
	if to.Local() {
		return len(g.allowedAddresses(literalAddresses(to.Name), to.Port, listed)) > 0
	}
	return listed
}

// Destination returns the host and port that a program means by an address.
func (g *Gateway) Destination(address netip.AddrPort) host.Pattern {
	return host.Pattern{Name: g.names.nameOf(address.Addr()), Port: address.Port()}
}

// Check returns an error, and reports the failure, unless the patterns allow a destination. A name that passes can
// still be refused later, if it resolves to a private address.
func (g *Gateway) Check(to host.Pattern) error {
	if g.isListed(to) {
		return nil
	}
	// A name without a port allows both web ports, and is what people write.
	missing := to
	if !to.Local() && (to.Port == httpPort || to.Port == httpsPort) {
		missing.Port = 0
	}
	return g.refuse(Failure{Destination: to.String(), Missing: missing.String()})
}

// errRefused is wrapped by the error for a destination that is not allowed.
var errRefused = errors.New("mcpm: the sandbox may not reach")

// refuse reports a failure, and returns the error for the sandboxed program.
func (g *Gateway) refuse(failure Failure) error {
	g.OnFailure(failure)
	if failure.Why != "" {
		failure.Destination += ": " + failure.Why
	}
	return remedy.With(fmt.Errorf("%w %s", errRefused, failure.Destination),
		"To allow it, add it to network in the server's confine block.")
}

// parseDestination parses a host that the sandboxed program supplied. The result is safe to print.
func parseDestination(text string) (host.Pattern, bool) {
	destination, err := host.Parse(text)
	return destination, err == nil && !destination.Wildcard()
}
