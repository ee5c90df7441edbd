//go:build linux || darwin

package testscripts

import (
	"crypto/rand"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// echoStream starts a server that repeats what it hears, and returns its address.
func (r *rig) echoStream(network, address string) string {
	r.t.Helper()
	l, err := net.Listen(network, address)
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = l.Close() })
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			go func() {
				_, _ = io.Copy(conn, conn)
				_ = conn.Close()
			}()
		}
	}()
	return l.Addr().String()
}

// echoPackets is echoStream for datagrams.
func (r *rig) echoPackets(network, address string) string {
	r.t.Helper()
	conn, err := net.ListenPacket(network, address)
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = conn.Close() })
	go func() {
		packet := make([]byte, 64)
		for size, from, err := conn.ReadFrom(packet); err == nil; size, from, err = conn.ReadFrom(packet) {
			_, _ = conn.WriteTo(packet[:size], from)
		}
	}()
	return conn.LocalAddr().String()
}

func (r *rig) echoTCP() string { return r.echoStream("tcp", "127.0.0.1:0") }

func (r *rig) echoAbstract() string { return r.echoStream("unix", "@mcpm-test-"+rand.Text()) }

// shortHome returns a link to the home folder, whose own path may be too long for a socket's address.
func (r *rig) shortHome() string {
	r.t.Helper()
	link := filepath.Join("/tmp", "mcpm-test-"+rand.Text())
	if err := os.Symlink(r.Home, link); err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = os.Remove(link) })
	return link
}

// startWithBystander starts a server beside a process of the same user, in the same namespaces, and returns that
// one's id.
func (r *rig) startWithBystander(server string) (*session, string) {
	r.t.Helper()
	s := r.start(server, `(TOKEN=fake sleep 60 </dev/null >/dev/null 2>&1 & echo $!); exec "$@"`)
	line, errRead := s.output.ReadString('\n')
	pid, err := strconv.Atoi(strings.TrimSpace(line))
	if err := errors.Join(errRead, err); err != nil {
		r.t.Fatalf("starting a bystander: %v\n%s", err, s.log())
	}
	r.t.Cleanup(func() { _ = syscall.Kill(pid, syscall.SIGKILL) })
	return s, strconv.Itoa(pid)
}
