package egress

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"mcpm/guard/internet"
	"mcpm/spec/host"
)

const (
	httpPort  = 80
	httpsPort = 443
	localhost = "localhost"
)

const (
	// dialTimeout limits a whole connection attempt. fallbackTimeout limits the attempt on one address if there are
	// more to try.
	dialTimeout     = 30 * time.Second
	fallbackTimeout = 3 * time.Second
	// proxiedLookupTimeout is short, because a network with a proxy may leave DNS queries unanswered.
	proxiedLookupTimeout = time.Second
)

// loopback holds the addresses used for localhost, regardless of what DNS says.
var loopback = []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}

// connect returns a connection to a destination, or reports why there is none.
func (g *Gateway) connect(ctx context.Context, to host.Pattern) (net.Conn, error) {
	// Never look up an unlisted name, because the DNS query itself could carry data out.
	if err := g.Check(to); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	proxied := g.Upstream != nil && g.Upstream.Proxies(to.String())
	addresses, lookupErr := g.lookup(ctx, to.Name, proxied)
	const allowPublic = true
	allowed := g.allowedAddresses(addresses, to.Port, allowPublic)
	if err := g.checkPrivate(to, addresses, allowed, proxied); err != nil {
		return nil, err
	}
	g.OnConnected(to.String())

	if proxied {
		conn, err := g.Upstream.Tunnel(ctx, to.String())
		if err == nil {
			return conn, nil
		}
		// Many proxies carry only web traffic. A program such as a database client would not have used the proxy.
		if to.Port == httpPort || to.Port == httpsPort || lookupErr != nil {
			g.OnFailure(Failure{Destination: to.String(), Why: err.Error(), AtProxy: true})
			return nil, err
		}
	}
	conn, err := g.dialFirst(ctx, allowed, to.Port)
	if err := errors.Join(lookupErr, err); err != nil {
		g.OnFailure(Failure{Destination: to.String(), Why: strings.ReplaceAll(err.Error(), "\n", "; ")})
		return nil, err
	}
	return conn, nil
}

// privateDomains are the domains that are reserved for private networks.
var privateDomains = []string{".localhost", ".local", ".internal", ".home.arpa"}

// checkPrivate refuses a name that has only unlisted private addresses. For a connection through a proxy the addresses
// may be unknown, so it also refuses a name that looks private, unless a pattern other than "*" lists that name.
// addresses holds all the addresses of the name, and allowed those that may be dialled.
func (g *Gateway) checkPrivate(to host.Pattern, addresses, allowed []netip.Addr, proxied bool) error {
	if len(addresses) > 0 && len(allowed) == 0 {
		private := netip.AddrPortFrom(addresses[0].Unmap(), to.Port).String()
		return g.refuse(Failure{
			Destination: to.String(), Missing: private,
			Why: fmt.Sprintf("it resolves to the private address %s, which must be listed itself", private),
		})
	}
	isPrivateName := !strings.Contains(to.Name, ".") ||
		slices.ContainsFunc(privateDomains, func(domain string) bool { return strings.HasSuffix(to.Name, domain) })
	named := slices.ContainsFunc(g.Patterns, func(p host.Pattern) bool {
		return p.Name != host.Any && p.Matches(to.Name, to.Port)
	})
	if proxied && !to.Local() && isPrivateName && !named {
		return g.refuse(Failure{
			Destination: to.String(), Missing: to.String(), Why: "it is a private name, which must be listed itself",
		})
	}
	return nil
}

// literalAddresses returns the addresses of an IP address or of localhost, and nil for any other name.
func literalAddresses(name string) []netip.Addr {
	if address, err := netip.ParseAddr(name); err == nil {
		return []netip.Addr{address}
	}
	if name == localhost {
		return loopback
	}
	return nil
}

// lookup resolves a name. It returns at least one address, or an error. If proxied is true, the connection will go
// through the machine's proxy, and the lookup gives up sooner.
func (g *Gateway) lookup(ctx context.Context, name string, proxied bool) ([]netip.Addr, error) {
	if addresses := literalAddresses(name); addresses != nil {
		return addresses, nil
	}
	if proxied {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, proxiedLookupTimeout)
		defer cancel()
	}
	addresses, err := g.resolver.LookupNetIP(ctx, "ip", name)
	if err == nil && len(addresses) == 0 {
		err = fmt.Errorf("%s has no address", name)
	}
	return addresses, err
}

// allowedAddresses returns the addresses that a pattern names explicitly and, if allowPublic is true, the public ones.
func (g *Gateway) allowedAddresses(addresses []netip.Addr, port uint16, allowPublic bool) []netip.Addr {
	return slices.DeleteFunc(slices.Clone(addresses), func(address netip.Addr) bool {
		isListed := slices.ContainsFunc(g.Patterns, func(p host.Pattern) bool {
			return slices.Contains(literalAddresses(p.Name), address.Unmap()) && slices.Contains(p.Ports(), port)
		})
		return !isListed && (!allowPublic || !internet.Contains(address))
	})
}

// dialFirst dials exactly the addresses that were checked, so a DNS answer cannot change in between.
func (g *Gateway) dialFirst(ctx context.Context, addresses []netip.Addr, port uint16) (net.Conn, error) {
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
