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

// zone is how near to this machine an address is.
type zone string

const (
	public    zone = "public"
	private   zone = "private"
	linkLocal zone = "link-local"
	loopback  zone = "loopback"
)

func zoneOf(address netip.Addr) zone {
	switch address = internet.Unwrap(address); {
	case internet.Contains(address):
		return public
	case address.IsLoopback(), address.IsUnspecified():
		return loopback
	case address.IsLinkLocalUnicast():
		return linkLocal
	}
	return private
}

// mayName reports whether a server in this zone may send mcpm to an address in another.
func (z zone) mayName(other zone) bool {
	return other == public || other == z || z == loopback && other == private
}

// serverZone is where the server was first reached, so that a later answer from its DNS cannot move it nearer.
// Before that, or behind a proxy, it is public unless all the server's addresses lie in one other zone.
func (c *Client) serverZone(ctx context.Context) zone {
	if reached := c.reached.Load(); reached != nil {
		return *reached
	}
	addresses := c.addresses(ctx, c.server.Hostname())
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

// addresses is empty for a name that does not resolve here.
func (c *Client) addresses(ctx context.Context, host string) []netip.Addr {
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address}
	}
	addresses, _ := c.resolve(ctx, "ip", host)
	return addresses
}

// checkLearnt judges an address that the server's metadata led to.
func (c *Client) checkLearnt(ctx context.Context, address netip.Addr) error {
	if z := zoneOf(address); z != public && !c.serverZone(ctx).mayName(z) {
		return refusalError{
			remedy.With(
				fmt.Errorf("the server's metadata leads to %s, a %s address, and the server's own is not one", address, z),
				"Tell the server's owner"),
		}
	}
	return nil
}

// dialChecked judges each address after the name is resolved and before a packet is sent.
// It holds the name localhost to its meaning, since that name is what allows plain HTTP.
func (c *Client) dialChecked(ctx context.Context, address string, learnt bool) (net.Conn, error) {
	host, _, _ := net.SplitHostPort(address)
	return c.dial(&net.Dialer{Timeout: connectTimeout,
		ControlContext: func(ctx context.Context, _, address string, _ syscall.RawConn) error {
			resolved, err := netip.ParseAddrPort(address)
			switch {
			case err != nil:
				return err
			case namesLoopback(host) && !resolved.Addr().IsLoopback():
				return refusalError{fmt.Errorf("the name is for loopback only, and resolves to %s", resolved.Addr())}
			case learnt:
				return c.checkLearnt(ctx, resolved.Addr())
			}
			return nil
		}}, ctx, "tcp", address)
}

func (c *Client) dialServer(ctx context.Context, _, address string) (net.Conn, error) {
	conn, err := c.dialChecked(ctx, address, false)
	if err != nil {
		return nil, err
	}
	if peer, ok := conn.RemoteAddr().(*net.TCPAddr); ok {
		c.reached.CompareAndSwap(nil, new(zoneOf(peer.AddrPort().Addr())))
	}
	return conn, nil
}

func (c *Client) dialLearnt(ctx context.Context, _, address string) (net.Conn, error) {
	return c.dialChecked(ctx, address, true)
}
