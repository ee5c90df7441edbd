package web

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"syscall"

	"mcpm/guard/internet"
	"mcpm/spec/remedy"
)

// zone classifies an address by how private it is.
type zone string

const (
	public    zone = "public"
	private   zone = "private"
	linkLocal zone = "link-local"
	loopback  zone = "loopback"
)

func zoneOf(address netip.Addr) zone {
	address = internet.Unwrap(address)
	switch {
	case internet.Contains(address):
		return public
	case address.IsLoopback(), address.IsUnspecified():
		return loopback
	case address.IsLinkLocalUnicast():
		return linkLocal
	}
	return private
}

// mayPointTo reports whether the metadata of a server in this zone may point mcpm at an address in the other zone.
func (z zone) mayPointTo(other zone) bool {
	return other == public || other == z || z == loopback && other == private
}

// serverZone returns the zone in which the server was first reached, so that a later DNS answer cannot make the server
// count as more private. Before the first connection, or behind a proxy, it returns the zone that all the server's
// addresses share, or else public.
func (c *Client) serverZone(ctx context.Context) zone {
	if first := c.firstZone.Load(); first != nil {
		return *first
	}
	addresses := c.lookup(ctx, c.server.Hostname())
	if len(addresses) == 0 {
		return public
	}
	for _, address := range addresses {
		if zoneOf(address) != zoneOf(addresses[0]) {
			return public
		}
	}
	return zoneOf(addresses[0])
}

// lookup resolves a host. It returns nil if the host does not resolve on this machine.
func (c *Client) lookup(ctx context.Context, host string) []netip.Addr {
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address}
	}
	addresses, _ := c.resolve(ctx, "ip", host)
	return addresses
}

// checkMetadataAddress checks an address that came from the server's metadata.
func (c *Client) checkMetadataAddress(ctx context.Context, address netip.Addr) error {
	if z := zoneOf(address); z != public && !c.serverZone(ctx).mayPointTo(z) {
		return refusalError{
			remedy.With(
				fmt.Errorf("the server's metadata points to %s, a %s address, but the server's address is not %s",
					address, z, z),
				"Tell the server's owner"),
		}
	}
	return nil
}

// dialChecked checks each address after DNS resolution and before connecting. It requires localhost to resolve to
// loopback, because that name is allowed to use plain HTTP. fromMetadata is true for a host that the server's metadata
// named.
func (c *Client) dialChecked(ctx context.Context, address string, fromMetadata bool) (net.Conn, error) {
	host, _, _ := net.SplitHostPort(address)
	return c.dial(&net.Dialer{Timeout: connectTimeout,
		ControlContext: func(ctx context.Context, _, address string, _ syscall.RawConn) error {
			resolved, err := netip.ParseAddrPort(address)
			switch {
			case err != nil:
				return err
			case isLoopbackHost(host) && !resolved.Addr().IsLoopback():
				return refusalError{fmt.Errorf("the name is for loopback only, and resolves to %s", resolved.Addr())}
			case fromMetadata:
				return c.checkMetadataAddress(ctx, resolved.Addr())
			}
			return nil
		}}, ctx, "tcp", address)
}

// dialServer connects to the server itself, and records the zone of its first address.
func (c *Client) dialServer(ctx context.Context, _, address string) (net.Conn, error) {
	const fromMetadata = false
	conn, err := c.dialChecked(ctx, address, fromMetadata)
	if err != nil {
		return nil, err
	}
	if peer, ok := conn.RemoteAddr().(*net.TCPAddr); ok {
		c.firstZone.CompareAndSwap(nil, new(zoneOf(peer.AddrPort().Addr())))
	}
	return conn, nil
}

func (c *Client) dialFromMetadata(ctx context.Context, _, address string) (net.Conn, error) {
	const fromMetadata = true
	return c.dialChecked(ctx, address, fromMetadata)
}
