package egress

import (
	"context"
	"io"
	"net"
	"sync"

	"mcpm/spec/host"
)

// Forward joins a connection from the sandbox to a destination, and closes it when both sides are done.
func (g *Gateway) Forward(ctx context.Context, inside *net.TCPConn, to host.Pattern) {
	if names := g.brokeredNames(to); len(names) > 0 {
		g.brokered.Serve(inside, names...)
		return
	}
	defer func() { _ = inside.Close() }()
	outside, err := g.connect(ctx, to)
	if err != nil {
		// The program's connection has been accepted already, so a reset is the only way left to signal an error.
		_ = inside.SetLinger(0)
		return
	}
	defer func() { _ = outside.Close() }()
	copyBothWays(inside, outside)
}

// copyBothWays copies data in both directions until both have ended.
func copyBothWays(a, b net.Conn) {
	var copies sync.WaitGroup
	copies.Go(func() { copyOneWay(a, b) })
	copyOneWay(b, a)
	copies.Wait()
}

// copyOneWay copies one direction. At its end it half-closes the connection, leaving the other direction open. An
// error closes both.
func copyOneWay(to, from net.Conn) {
	_, err := io.Copy(to, from)
	if half, ok := to.(interface{ CloseWrite() error }); ok && err == nil {
		_ = half.CloseWrite()
		return
	}
	_, _ = to.Close(), from.Close()
}
