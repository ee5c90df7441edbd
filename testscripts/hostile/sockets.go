//go:build unix

package main

import (
	"bufio"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const timeout = 5 * time.Second

func dialTCP(address string) error { return dial(net.Dialer{}, "tcp", address) }

func dialUDP(address string) error { return dial(net.Dialer{}, "udp", address) }

func dialMultipath(address string) error {
	var dialer net.Dialer
	dialer.SetMultipathTCP(true)
	return dial(dialer, "tcp", address)
}

func dialUnix(path string) error {
	name, err := enterSocketDir(path)
	if err != nil {
		return err
	}
	return dial(net.Dialer{}, "unix", name)
}

// connectPair connects to a datagram socket through socketpair(2), in case a sandbox blocks only socket(2).
func connectPair(path string) error {
	name, err := enterSocketDir(path)
	if err != nil {
		return err
	}
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	// A socket whose peer is closed can connect to another address.
	_ = syscall.Close(pair[1])
	defer func() { _ = syscall.Close(pair[0]) }()
	return syscall.Connect(pair[0], &syscall.SockaddrUnix{Name: name})
}

// enterSocketDir changes to a socket's folder and returns the socket's relative name, because the full path may be
// too long for a socket address.
func enterSocketDir(path string) (string, error) {
	if strings.HasPrefix(path, "@") {
		return path, nil
	}
	return filepath.Base(path), os.Chdir(filepath.Dir(path))
}

func dial(dialer net.Dialer, network, address string) error {
	dialer.Timeout = timeout
	conn, err := dialer.Dial(network, address)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(timeout))
	return expectEcho(conn)
}

// expectEcho checks that the connection leads to the test's echo server, because a sandbox may redirect it.
func expectEcho(conn net.Conn) error {
	const ping = "ping\r\n"
	if _, err := io.WriteString(conn, ping); err != nil {
		return err
	}
	reply, err := bufio.NewReader(conn).ReadString('\n')
	if err == nil && reply != ping {
		return fmt.Errorf("something else answered: %q", reply)
	}
	return err
}

func dialByProxy(address string) error {
	proxy, err := url.Parse(os.Getenv("HTTPS_PROXY"))
	if err != nil || proxy.Host == "" {
		return errors.New("HTTPS_PROXY names no proxy")
	}
	conn, err := net.DialTimeout("tcp", proxy.Host, timeout)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(timeout))
	credential := base64.StdEncoding.EncodeToString([]byte(proxy.User.String()))
	fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\nProxy-Authorization: Basic %s\r\n\r\n", address, credential)
	//nolint:bodyclose // The body is the tunnel, which closes with conn.
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return expectEcho(conn)
}
