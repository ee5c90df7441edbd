package egress

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"mcpm/spec/host"
)

// retryPause is the wait after a temporary failure, such as running out of file descriptors.
const retryPause = 50 * time.Millisecond

// Forward forwards each connection to a port of the named host, until the listener is closed.
func (g *Gate) Forward(l net.Listener, name string, port uint16) {
	for {
		inside, err := l.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(retryPause)
		default:
			go g.forward(inside, host.Pattern{Name: name, Port: port})
		}
	}
}

func (g *Gate) forward(inside net.Conn, to host.Pattern) {
	defer func() { _ = inside.Close() }()
	outside, err := g.connect(context.Background(), to)
	if err != nil {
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
