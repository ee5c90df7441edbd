// Package egress is a sandbox's only route to the network. It runs outside the sandbox, and forwards connections
// from inside it to the hosts on an allow-list.
package egress

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"mcpm/guard/internet"
	"mcpm/spec/host"
)

const (
	// dialTimeout limits a whole connection attempt. fallbackTimeout limits the attempt on one address if there are
	// more to try.
	dialTimeout     = 30 * time.Second
	fallbackTimeout = 3 * time.Second
)

// Gate connects to the hosts that its patterns allow, and to no others.
type Gate struct {
	patterns []host.Pattern
	// refusals and connections report the destinations that were refused and allowed.
	refusals, connections *reporter
	resolve               func(ctx context.Context, name string) ([]netip.Addr, error)
	dial                  func(ctx context.Context, address netip.AddrPort) (net.Conn, error)
}

// New returns a gate. refused, which may be nil, is called once for each refused destination. why is empty if the
// destination is simply not listed.
func New(patterns []host.Pattern, refused func(destination, why string)) *Gate {
	return &Gate{
		patterns: patterns, refusals: newReporter(refused), connections: newReporter(nil), resolve: resolve, dial: dial,
	}
}

// OnConnect sets a function, which may be nil, to be called once for each allowed destination. Call it before the
// gate starts serving.
func (g *Gate) OnConnect(connected func(destination string)) *Gate {
	if connected != nil {
		g.connections = newReporter(func(destination, _ string) { connected(destination) })
	}
	return g
}

func resolve(ctx context.Context, name string) ([]netip.Addr, error) {
	return net.DefaultResolver.LookupNetIP(ctx, "ip", name)
}

func dial(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", address.String())
}

// connect dials exactly the addresses that it has checked, so a DNS answer cannot change in between.
func (g *Gate) connect(ctx context.Context, to host.Pattern) (net.Conn, error) {
	// Never look up an unlisted name, because the DNS query itself could carry data out.
	if !g.matches(to) {
		return nil, g.refuse(to, "")
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	addresses, err := g.lookup(ctx, to.Name)
	if err != nil {
		return nil, err
	}
	allowed := slices.DeleteFunc(slices.Clone(addresses), func(address netip.Addr) bool {
		return !internet.Contains(address) && !g.listsAddress(address, to.Port)
	})
	if len(allowed) == 0 {
		private := netip.AddrPortFrom(addresses[0].Unmap(), to.Port)
		return nil, g.refuse(to, fmt.Sprintf("it resolves to the private address %s, which must be listed itself", private))
	}
	g.connections.report(to.String(), "")
	return g.dialFirst(ctx, allowed, to.Port)
}

// lookup resolves a name. It returns at least one address, or an error.
func (g *Gate) lookup(ctx context.Context, name string) ([]netip.Addr, error) {
	if address, err := netip.ParseAddr(name); err == nil {
		return []netip.Addr{address}, nil
	}
	if name == localhost {
		return loopback, nil
	}
	addresses, err := g.resolve(ctx, name)
	if err == nil && len(addresses) == 0 {
		err = fmt.Errorf("%s has no address", name)
	}
	return addresses, err
}

// matches reports whether any pattern allows a destination.
func (g *Gate) matches(to host.Pattern) bool {
	if address, err := netip.ParseAddr(to.Name); err == nil && g.listsAddress(address, to.Port) {
		return true
	}
	return slices.ContainsFunc(g.patterns, func(p host.Pattern) bool { return p.Matches(to.Name, to.Port) })
}

// listsAddress reports whether a pattern names the address explicitly. A wildcard does not count.
func (g *Gate) listsAddress(address netip.Addr, port uint16) bool {
	address = address.Unmap()
	return slices.ContainsFunc(g.patterns, func(p host.Pattern) bool {
		named := p.Name == address.String() || p.Name == localhost && slices.Contains(loopback, address)
		return named && slices.Contains(p.Ports(), port)
	})
}

func (g *Gate) dialFirst(ctx context.Context, addresses []netip.Addr, port uint16) (net.Conn, error) {
	var failures []error
	for i, address := range addresses {
		timeout := fallbackTimeout
		if i == len(addresses)-1 {
			timeout = dialTimeout
		}
		attempt, cancel := context.WithTimeout(ctx, timeout)
		conn, err := g.dial(attempt, netip.AddrPortFrom(address.Unmap(), port))
		cancel()
		if err == nil {
			return conn, nil
		}
		failures = append(failures, err)
	}
	return nil, errors.Join(failures...)
}

func (g *Gate) refuse(to host.Pattern, why string) error {
	g.refusals.report(to.String(), why)
	return refusalError(to.String(), why)
}

// parseDestination parses a host that the sandboxed program supplied. The result is safe to print.
func parseDestination(text string) (host.Pattern, bool) {
	destination, err := host.Parse(text)
	return destination, err == nil && !destination.Wildcard()
}
