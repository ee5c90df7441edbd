// Package internet distinguishes public addresses from those of a machine and its private networks.
package internet

import (
	"net/netip"
	"slices"
)

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour  = netip.MustParsePrefix("2002::/16")

	// reserved lists the ranges that are not on the internet, although package netip calls them global and not private.
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),        // this network
		netip.MustParsePrefix("100.64.0.0/10"),    // carrier-grade NAT, and mesh VPNs
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's agent on the host
		netip.MustParsePrefix("192.0.0.0/24"),     // protocol assignments
		netip.MustParsePrefix("198.18.0.0/15"),    // benchmarks, and container networks
		netip.MustParsePrefix("240.0.0.0/4"),      // future use
		netip.MustParsePrefix("2001::/32"),        // Teredo, which hides an IPv4 address
	}
)

// Contains reports whether an address is on the public internet. For an IPv6 address that embeds an IPv4 address,
// it checks the embedded one.
func Contains(address netip.Addr) bool {
	address = Unwrap(address)
	if address.Is6() && !globalIPv6.Contains(address) {
		return false
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() &&
		!slices.ContainsFunc(reserved, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}

// Unwrap returns the IPv4 address that a mapped, NAT64 or 6to4 address embeds. It returns any other address unchanged.
func Unwrap(address netip.Addr) netip.Addr {
	bytes := address.As16()
	switch {
	case nat64.Contains(address):
		return netip.AddrFrom4([4]byte(bytes[12:]))
	case sixToFour.Contains(address):
		return netip.AddrFrom4([4]byte(bytes[2:6]))
	}
	return address.Unmap()
}
