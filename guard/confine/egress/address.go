package egress

import "net/netip"

const localhost = "localhost"

// loopback holds the addresses used for localhost, regardless of what DNS says.
var loopback = []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
