package web

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/proxy"
)

// Proxies reports whether connections to a HOST:PORT go through the machine's proxy.
func (n Network) Proxies(address string) bool { return n.proxyFor(address) != nil }

func isPlainHTTP(address string) bool { return strings.HasSuffix(address, ":80") }

// proxyFor returns the proxy for a HOST:PORT, or nil for a direct connection.
func (n Network) proxyFor(address string) *url.URL {
	to := &url.URL{Scheme: "https", Host: address}
	if isPlainHTTP(address) {
		to.Scheme = "http"
	}
	proxyURL, _ := n.proxyFunc()(to) // An error is possible only in a CGI program.
	return proxyURL
}

// errTunnelDenied is wrapped by the error for a proxy that understood the request, and answered no.
var errTunnelDenied = errors.New("refused")

// Tunnel connects to a HOST:PORT through the machine's proxy. Call it only if [Network.Proxies] is true.
func (n Network) Tunnel(ctx context.Context, address string) (conn net.Conn, err error) {
	proxyURL := n.proxyFor(address)
	if strings.HasPrefix(proxyURL.Scheme, "socks5") {
		conn, err = dialSOCKS(ctx, proxyURL, address)
	} else {
		conn, err = n.dialCONNECT(ctx, proxyURL, address)
	}
	// Many proxies allow no tunnel to port 80, and expect the requests themselves.
	if errors.Is(err, errTunnelDenied) && isPlainHTTP(address) {
		return n.relayRequests(proxyURL, address)
	}
	if err != nil {
		return nil, fmt.Errorf("the proxy %s: %w", proxyURL.Host, err)
	}
	return conn, nil
}

func dialSOCKS(ctx context.Context, proxyURL *url.URL, address string) (net.Conn, error) {
	dialer, err := proxy.FromURL(proxyURL, proxy.Direct)
	if err != nil {
		return nil, err
	}
	return dialer.(proxy.ContextDialer).DialContext(ctx, "tcp", address)
}

func (n Network) dialProxy(ctx context.Context, proxyURL *url.URL) (net.Conn, error) {
	address := net.JoinHostPort(proxyURL.Hostname(), cmp.Or(proxyURL.Port(), proxyURL.Scheme))
	if proxyURL.Scheme != "https" {
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}
	roots, err := n.Roots()
	if err != nil {
		return nil, err
	}
	return (&tls.Dialer{Config: &tls.Config{RootCAs: roots}}).DialContext(ctx, "tcp", address)
}

// dialCONNECT opens a tunnel to an address through an HTTP or HTTPS proxy.
func (n Network) dialCONNECT(ctx context.Context, proxyURL *url.URL, address string) (net.Conn, error) {
	conn, err := n.dialProxy(ctx, proxyURL)
	if err != nil {
		return nil, err
	}
	deadline, _ := ctx.Deadline()
	err = conn.SetDeadline(deadline)
	if err == nil {
		err = requestTunnel(conn, proxyURL.User, address)
	}
	if err == nil {
		err = conn.SetDeadline(time.Time{})
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// requestTunnel sends a CONNECT request on a connection to a proxy, and reads the proxy's answer.
func requestTunnel(conn net.Conn, user *url.Userinfo, address string) error {
	request := &http.Request{
		Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address,
		Header: http.Header{"User-Agent": {"mcpm"}},
	}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization",
			"Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	//nolint:bodyclose // The body is the tunnel, which closes with conn.
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(byteByByte{conn}, maxHeaderBytes)), request)
	switch {
	case err != nil:
		return errors.New("it gave no valid answer")
	case response.StatusCode == http.StatusProxyAuthRequired:
		return errors.New("it did not accept the sign-in (407)")
	case response.StatusCode/100 != 2:
		return fmt.Errorf("it %w the connection (%d)", errTunnelDenied, response.StatusCode)
	}
	return nil
}

// byteByByte keeps a buffered reader from reading past the proxy's answer, into the data of a host that speaks first.
type byteByByte struct{ io.Reader }

func (r byteByByte) Read(buffer []byte) (int, error) {
	return r.Reader.Read(buffer[:min(len(buffer), 1)])
}

// relayRequests returns a connection whose HTTP requests are sent to the proxy. Each goes to the given address,
// whatever host it names.
func (n Network) relayRequests(proxyURL *url.URL, address string) (net.Conn, error) {
	roots, err := n.Roots()
	if err != nil {
		return nil, err
	}
	silent := log.New(io.Discard, "", 0) // net/http would copy text from the sandbox into mcpm's output.
	relay := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host, r.Out.Host = "http", strings.TrimSuffix(address, ":80"), ""
			r.Out.URL.Opaque, r.Out.URL.RawQuery = "", r.In.URL.RawQuery
			if r.Out.Method == http.MethodConnect {
				r.Out.URL.Scheme = "" // The transport refuses such a request.
			}
		},
		Transport: &http.Transport{
			Proxy: http.ProxyURL(proxyURL), TLSClientConfig: &tls.Config{RootCAs: roots},
			DisableCompression: true, DisableKeepAlives: true,
		},
		FlushInterval: -1, ErrorLog: silent,
	}
	client, server := net.Pipe()
	// Serve returns as soon as it has taken the connection, which is then served until it closes.
	_ = (&http.Server{Handler: relay, ErrorLog: silent, ReadHeaderTimeout: idleTimeout}).Serve(&singleConn{server})
	return client, nil
}

// singleConn is a [net.Listener] that accepts one connection, which is open already.
type singleConn struct{ conn net.Conn }

func (l *singleConn) Accept() (net.Conn, error) {
	conn := l.conn
	l.conn = nil
	if conn == nil {
		return nil, net.ErrClosed
	}
	return conn, nil
}

func (*singleConn) Close() error   { return nil }
func (*singleConn) Addr() net.Addr { return &net.TCPAddr{} }
