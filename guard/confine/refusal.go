package confine

import "mcpm/guard/confine/egress"

// RefusalKind says what a program was kept from doing. The values are stored, so they must not change.
type RefusalKind string

// The kinds of refusal.
const (
	// RefusedHost is a host that is not granted.
	RefusedHost RefusalKind = "host"
	// RefusedByProxy is a granted host that could not be reached through the machine's proxy.
	RefusedByProxy RefusalKind = "proxy"
	// RefusedByBroker is a request to a secret's host that was blocked, or was sent with only the placeholder.
	RefusedByBroker RefusalKind = "broker"
	// Unreachable is a granted host that could not be reached. The program sees only a connection that is reset.
	Unreachable RefusalKind = "unreachable"
	// RefusedRead and RefusedWrite are paths outside the grants.
	RefusedRead  RefusalKind = "read"
	RefusedWrite RefusalKind = "write"
	// RefusedHomeFile is a file in the user's home folder that the program looked for in its private home.
	RefusedHomeFile RefusalKind = "home"
	// RefusedProtected is a change to a protected path, which no grant allows.
	RefusedProtected RefusalKind = "protected"
	// RefusedSocket is one of the machine's Unix sockets.
	RefusedSocket RefusalKind = "socket"
)

// Refusal is something that a sandbox kept a program from doing.
type Refusal struct {
	Kind RefusalKind
	// Target is a path, NAME:PORT, or only NAME for a DNS query.
	Target string
	// Why is a clause that gives the cause, if Kind does not say enough.
	Why string
	// NeededPattern is the network pattern that would have allowed a [RefusedHost].
	NeededPattern string
}

func (s Sandbox) report(refusal Refusal) {
	if s.OnRefused != nil {
		s.OnRefused(refusal)
	}
}

func (s Sandbox) newGateway() *egress.Gateway {
	return egress.New(egress.Config{
		Patterns: s.Network, Upstream: s.Upstream, Roots: s.Roots, Broker: s.Broker, OnConnected: s.OnConnected,
		OnFailure: func(failure egress.Failure) {
			refusal := Refusal{
				Kind: Unreachable, Target: failure.Destination, Why: failure.Why, NeededPattern: failure.Missing,
			}
			switch {
			case failure.Missing != "":
				refusal.Kind = RefusedHost
			case failure.AtProxy:
				refusal.Kind = RefusedByProxy
			case failure.AtBroker:
				refusal.Kind = RefusedByBroker
			}
			s.report(refusal)
		},
	})
}
