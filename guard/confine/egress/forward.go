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

// retryPause is the wait after a failure that may pass, such as running out of descriptors.
const retryPause = 50 * time.Millisecond

// Forward joins each connection to a port of the named host, until the listener closes.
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
	join(inside, outside)
}

// join copies both ways until both have ended.
func join(a, b net.Conn) {
	var copies sync.WaitGroup
	copies.Go(func() { pass(a, b) })
	pass(b, a)
	copies.Wait()
}

// pass hands on the end of one direction and leaves the other open. A failure ends both.
func pass(to, from net.Conn) {
	_, err := io.Copy(to, from)
	if half, ok := to.(interface{ CloseWrite() error }); ok && err == nil {
		_ = half.CloseWrite()
		return
	}
	_, _ = to.Close(), from.Close()
}
