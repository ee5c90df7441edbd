package arbiter

import (
	"fmt"
	"net/netip"
	"os"
	"strings"
)

// watch tells of a destination outside the sandbox. It decides nothing: a
// network namespace does, so it does not matter that a caller can lie to it.
func (q *question) watch(dialled func(netip.AddrPort)) {
	// Resolvers dial port 0 to sort addresses, and port 53 to ask.
	if to, _ := q.destination(); to.IsValid() && to.Port() != 0 && to.Port() != 53 && !q.listensInside(to) {
		dialled(to)
	}
}

// listensInside reports whether the caller's own namespace has a listener for a loopback destination.
func (q *question) listensInside(to netip.AddrPort) bool {
	address := to.Addr()
	if !address.IsUnspecified() && address != netip.IPv6Loopback() && address != netip.AddrFrom4([4]byte{127, 0, 0, 1}) {
		return false
	}
	const listening = "0A"
	for _, table := range []string{"tcp", "tcp6"} {
		sockets, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", q.thread, table))
		for line := range strings.Lines(string(sockets)) {
			fields := strings.Fields(line)
			if len(fields) > 3 && fields[3] == listening && strings.HasSuffix(fields[1], fmt.Sprintf(":%04X", to.Port())) {
				return true
			}
		}
	}
	return false
}
