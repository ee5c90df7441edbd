package arbiter

import (
	"fmt"
	"net/netip"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// Watch tells of each destination outside the sandbox that a program dials, and
// closes the notifications when the sandbox is empty. It decides nothing: a
// network namespace does, so it does not matter that a caller can lie to it.
func Watch(notifications *os.File, dialled func(netip.AddrPort)) {
	defer notifications.Close()
	fd := notifications.Fd()
	for pending(fd) {
		var q question
		if control(fd, unix.SECCOMP_IOCTL_NOTIF_RECV, &q) != nil {
			continue
		}
		// Resolvers dial port 0 to sort addresses, and port 53 to ask.
		if to, _ := q.destination(); to.IsValid() && to.Port() != 0 && to.Port() != 53 && !q.listensInside(to) {
			dialled(to)
		}
		_ = control(fd, unix.SECCOMP_IOCTL_NOTIF_SEND, &reply{id: q.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE})
	}
}

// listensInside reports whether the caller's own namespace has a listener for a loopback destination.
func (q *question) listensInside(to netip.AddrPort) bool {
	if address := to.Addr(); !address.IsUnspecified() && address != netip.IPv6Loopback() && address != netip.AddrFrom4([4]byte{127, 0, 0, 1}) {
		return false
	}
	const listening = "0A"
	for _, table := range []string{"tcp", "tcp6"} {
		sockets, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", q.thread, table))
		for line := range strings.Lines(string(sockets)) {
			if fields := strings.Fields(line); len(fields) > 3 && fields[3] == listening && strings.HasSuffix(fields[1], fmt.Sprintf(":%04X", to.Port())) {
				return true
			}
		}
	}
	return false
}
