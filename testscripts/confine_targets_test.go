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

// echoStream starts an echo server, and returns its address.
func (m *sandboxMachine) echoStream(network, address string) string {
	m.t.Helper()
	l, err := net.Listen(network, address)
	if err != nil {
		m.t.Fatal(err)
	}
	m.t.Cleanup(func() { _ = l.Close() })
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

// echoPackets starts an echo server for datagrams, and returns its address.
func (m *sandboxMachine) echoPackets(network, address string) string {
	m.t.Helper()
	conn, err := net.ListenPacket(network, address)
	if err != nil {
		m.t.Fatal(err)
	}
	m.t.Cleanup(func() { _ = conn.Close() })
	go func() {
		packet := make([]byte, 64)
		for size, from, err := conn.ReadFrom(packet); err == nil; size, from, err = conn.ReadFrom(packet) {
			_, _ = conn.WriteTo(packet[:size], from)
		}
	}()
	return conn.LocalAddr().String()
}

func (m *sandboxMachine) echoTCP() string { return m.echoStream("tcp", "127.0.0.1:0") }

func (m *sandboxMachine) echoAbstract() string {
	return m.echoStream("unix", "@mcpm-test-"+rand.Text())
}

// shortHome returns a short symlink to the home folder, whose real path may be too long for a socket address.
func (m *sandboxMachine) shortHome() string {
	m.t.Helper()
	link := filepath.Join("/tmp", "mcpm-test-"+rand.Text())
	if err := os.Symlink(m.Home, link); err != nil {
		m.t.Fatal(err)
	}
	m.t.Cleanup(func() { _ = os.Remove(link) })
	return link
}

// startWithBystander starts a server and an unrelated process of the same user in the same namespaces. It returns
// the session and the ID of the unrelated process.
func (m *sandboxMachine) startWithBystander(server string) (*session, string) {
	m.t.Helper()
	s := m.start(server, `(TOKEN=fake sleep 60 </dev/null >/dev/null 2>&1 & echo $!); exec "$@"`)
	line, errRead := s.output.ReadString('\n')
	pid, err := strconv.Atoi(strings.TrimSpace(line))
	if err := errors.Join(errRead, err); err != nil {
		m.t.Fatalf("starting a bystander: %v\n%s", err, s.log())
	}
	m.t.Cleanup(func() { _ = syscall.Kill(pid, syscall.SIGKILL) })
	return s, strconv.Itoa(pid)
}
