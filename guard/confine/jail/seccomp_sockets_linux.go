package jail

import (
	"math"

	"golang.org/x/sys/unix"
)

// socketClauses pass socket calls to the supervisor, and allow the sockets that are safe only with a supervisor.
// They must come before the clauses that refuse all other sockets.
func (p *Plan) socketClauses() []clause {
	clauses := notify.always(unix.SYS_CONNECT)
	if p.UnixSockets {
		// Datagram sockets stay refused, because they can send to any path without calling connect.
		clauses = append(clauses,
			allow.when(unix.SYS_SOCKET, equals(0, unix.AF_UNIX), socketType(unix.SOCK_STREAM)),
			allow.when(unix.SYS_SOCKET, equals(0, unix.AF_UNIX), socketType(unix.SOCK_SEQPACKET)),
			notify.when(unix.SYS_BIND))
	}
	if p.Namespaces {
		return clauses
	}
	if p.UnixSockets {
		clauses = append(clauses, notify.when(unix.SYS_LISTEN))
	}
	// In place of a UDP socket, the supervisor gives the program a connection to the sandbox's DNS server. glibc gives
	// up on a socket that does not accept IP_RECVERR.
	return append(clauses,
		notify.when(unix.SYS_SOCKET, equals(0, unix.AF_INET), socketType(unix.SOCK_DGRAM)),
		notify.when(unix.SYS_SOCKET, equals(0, unix.AF_INET6), socketType(unix.SOCK_DGRAM)),
		ignore.when(unix.SYS_SETSOCKOPT, equals(1, unix.SOL_IP), equals(2, unix.IP_RECVERR)),
		ignore.when(unix.SYS_SETSOCKOPT, equals(1, unix.SOL_IPV6), equals(2, unix.IPV6_RECVERR)),
		ignore.when(unix.SYS_SETSOCKOPT, equals(1, unix.SOL_IPV6), equals(2, unix.IPV6_V6ONLY)),
	)
}

// ownNetworkClauses allow only the socket families that a network namespace confines.
func ownNetworkClauses() []clause {
	return []clause{
		allow.when(unix.SYS_SOCKET, equals(0, unix.AF_INET)),
		allow.when(unix.SYS_SOCKET, equals(0, unix.AF_INET6)),
		allow.when(unix.SYS_SOCKET, equals(0, unix.AF_NETLINK), equals(2, unix.NETLINK_ROUTE)),
		refuse.when(unix.SYS_SOCKET),
	}
}

// sharedNetworkClauses allow only plain TCP sockets, which only the supervisor can connect.
func sharedNetworkClauses() (clauses []clause) {
	for _, family := range []uint32{unix.AF_INET, unix.AF_INET6} {
		for _, protocol := range []uint32{0, unix.IPPROTO_TCP} {
			clauses = append(clauses,
				allow.when(unix.SYS_SOCKET, equals(0, family), socketType(unix.SOCK_STREAM), equals(2, protocol)))
		}
	}
	const addressLength = 5 // The index of sendto's last argument.
	return append(clauses,
		refuse.when(unix.SYS_SOCKET), refuse.when(unix.SYS_BIND), refuse.when(unix.SYS_LISTEN),
		refuse.when(unix.SYS_SENDTO, hasAny(addressLength, math.MaxUint32)),
		refuse.when(unix.SYS_SENDTO, hasAny(3, unix.MSG_FASTOPEN)),
		refuse.when(unix.SYS_SENDMSG, hasAny(2, unix.MSG_FASTOPEN)),
		refuse.when(unix.SYS_SENDMMSG, hasAny(3, unix.MSG_FASTOPEN)),
	)
}
