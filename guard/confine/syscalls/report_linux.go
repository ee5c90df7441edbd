package syscalls

import (
	"fmt"
	"net/netip"
	"os"
	"strings"
)

// reportDestination reports an attempt to connect outside the sandbox. It only logs; the network namespace does the
// confining, so it does not matter that the caller could fake the address.
func (n *notification) reportDestination(onDial func(netip.AddrPort)) {
	// Resolvers connect to port 0 to sort addresses, and to port 53 to send queries.
	if to, _ := n.destination(); to.IsValid() && to.Port() != 0 && to.Port() != 53 && !n.listensInside(to) {
		onDial(to)
	}
}

// listensInside reports whether a destination is a loopback port with a listener in the caller's own namespace.
func (n *notification) listensInside(to netip.AddrPort) bool {
	address := to.Addr()
	if !address.IsUnspecified() && address != netip.IPv6Loopback() && address != netip.AddrFrom4([4]byte{127, 0, 0, 1}) {
		return false
	}
	const listening = "0A"
	for _, table := range []string{"tcp", "tcp6"} {
		sockets, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", n.thread, table))
		for line := range strings.Lines(string(sockets)) {
			fields := strings.Fields(line)
			if len(fields) > 3 && fields[3] == listening && strings.HasSuffix(fields[1], fmt.Sprintf(":%04X", to.Port())) {
				return true
			}
		}
	}
	return false
}
