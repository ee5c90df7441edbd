package confine

import (
	"context"
	"net"
	"net/netip"

	"mcpm/guard/confine/egress"
	"mcpm/guard/confine/syscalls"
)

// redirectorEnv returns the variables for a sandbox without namespaces. The proxy serves the programs whose DNS
// resolver needs a real UDP socket, as those of musl and c-ares do. LOCALDOMAIN keeps glibc from trying each refused
// name again with the machine's search domains.
func redirectorEnv() []string {
	return append(egress.ProxyEnv("http://"+proxyAddress.String(), ""), "LOCALDOMAIN=.")
}

// newRedirector returns the network of a sandbox without namespaces, which works until ctx is cancelled.
func newRedirector(ctx context.Context, sandbox Sandbox) *syscalls.Redirector {
	gateway, proxied := sandbox.newGateway(), connQueue{make(chan net.Conn), ctx.Done()}
	go gateway.ServeProxy(proxied, "")
	return &syscalls.Redirector{
		Redirect: func(to netip.AddrPort) (serve func(*net.TCPConn), err error) {
			// The address is invalid if the supervisor could not read it. The proxy then learns the destination from the
			// program's request.
			if to == proxyAddress || !to.IsValid() {
				return proxied.add, nil
			}
			destination := gateway.Destination(to)
			return func(conn *net.TCPConn) { gateway.Forward(ctx, conn, destination) }, gateway.Check(destination)
		},
		ServeDNS: func(conn net.Conn) { answerQueries(ctx, gateway, conn) },
	}
}

// answerQueries answers the DNS queries on a connection until the program closes it.
func answerQueries(ctx context.Context, gateway *egress.Gateway, conn net.Conn) {
	defer func() { _ = conn.Close() }()
	query := make([]byte, maxQuerySize)
	for {
		size, err := conn.Read(query)
		if err != nil {
			return
		}
		if answer, err := gateway.Answer(ctx, query[:size], func(netip.AddrPort) {}); err == nil {
			_, _ = conn.Write(answer) // If the program has closed its end, the next read fails.
		}
	}
}

// connQueue is a [net.Listener] for connections that are already open.
type connQueue struct {
	conns chan net.Conn
	done  <-chan struct{}
}

func (q connQueue) add(conn *net.TCPConn) {
	select {
	case q.conns <- conn:
	case <-q.done:
		_ = conn.Close()
	}
}

func (q connQueue) Accept() (net.Conn, error) {
	select {
	case conn := <-q.conns:
		return conn, nil
	case <-q.done:
		return nil, net.ErrClosed
	}
}

func (connQueue) Close() error   { return nil }
func (connQueue) Addr() net.Addr { return net.TCPAddrFromAddrPort(proxyAddress) }
