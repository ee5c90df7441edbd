package broker

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"mcpm/spec/host"
)

const (
	handshakeTimeout = 30 * time.Second
	// idleTimeout is for connections to hosts. A server's own connections stay open for as long as it likes.
	idleTimeout = 90 * time.Second
)

// Route says how a broker connects to the hosts.
type Route struct {
	// Dial connects to a HOST:PORT, and reports its own failures.
	Dial func(ctx context.Context, address string) (net.Conn, error)
	// Roots returns the certificate authorities that vouch for the hosts. If it or its result is nil, the system's do.
	Roots func() (*x509.CertPool, error)
	// OnRefused is told why a request to a host got no secret. why is a clause that never quotes a secret's value.
	OnRefused func(to host.Pattern, why string)
}

// Proxy takes a server's requests to the brokered hosts.
type Proxy struct {
	*Broker
	route Route
	// transport is made on first use, since loading the roots takes a while.
	transport func() (http.RoundTripper, error)
}

// separatingTransport sends nothing more over an HTTP/1.1 connection that has carried a body. A host that leaves a body
// unread takes it for the start of another request. A server could thus write the start of a request of its own, whose
// body would be the next request, with the secret's value in it.
type separatingTransport struct{ withoutBody, withBody *http.Transport }

func (t separatingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.ContentLength == 0 {
		return t.withoutBody.RoundTrip(request)
	}
	return t.withBody.RoundTrip(request)
}

// networkError is a failure to reach a host or to get a reply, as opposed to a refusal by the broker.
type networkError struct{ error }

// Proxy returns a proxy that reaches the hosts by a route.
func (b *Broker) Proxy(route Route) *Proxy {
	return &Proxy{Broker: b, route: route, transport: sync.OnceValues(route.newTransport)}
}

func (r Route) newTransport() (_ http.RoundTripper, err error) {
	config := &tls.Config{}
	if r.Roots != nil {
		config.RootCAs, err = r.Roots()
	}
	withoutBody := &http.Transport{
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			conn, err := r.Dial(ctx, address)
			if err != nil {
				return nil, networkError{err}
			}
			return conn, nil
		},
		TLSClientConfig: config, TLSHandshakeTimeout: handshakeTimeout, ForceAttemptHTTP2: true,
		DisableCompression: true, IdleConnTimeout: idleTimeout, MaxIdleConns: 64, MaxIdleConnsPerHost: 16,
		// Without pings, requests would keep going into a connection that died while the machine slept.
		HTTP2: &http.HTTP2Config{SendPingTimeout: time.Minute},
	}
	withBody := withoutBody.Clone()
	withBody.MaxIdleConnsPerHost = -1 // Unlike DisableKeepAlives, this leaves HTTP/2 connections open.
	return separatingTransport{withoutBody, withBody}, err
}

// Serve takes over a connection that the server has made. dialled lists the destinations that its address may stand
// for, such as 127.0.0.1 and localhost, and the TLS handshake picks one. Serve returns once TLS is set up.
func (p *Proxy) Serve(inside net.Conn, dialled ...host.Pattern) {
	conn, to, err := p.handshake(inside, dialled)
	if err != nil {
		_ = inside.Close()
		if why := whyNoHandshake(err); why != "" {
			p.route.OnRefused(to, why)
		}
		return
	}
	server := &http.Server{
		Handler:  http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { p.Forward(w, r, to) }),
		ErrorLog: log.New(io.Discard, "", 0), DisableGeneralOptionsHandler: true,
	}
	_ = server.Serve(&singleConn{conn}) // It fails at the second Accept, and goes on serving the first connection.
}

var errOtherName = errors.New("its TLS handshake names another host than the one that it connected to")

// handshake sets up TLS with the server, and returns the connection and the destination that the server asked for.
func (p *Proxy) handshake(inside net.Conn, dialled []host.Pattern) (_ *tls.Conn, to host.Pattern, err error) {
	to = dialled[0]
	conn := tls.Server(inside, &tls.Config{
		// A resumed session would skip the check of the name.
		NextProtos: []string{"h2", "http/1.1"}, SessionTicketsDisabled: true,
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			for _, candidate := range dialled {
				// A client sends no name for an IP address.
				if strings.EqualFold(hello.ServerName, candidate.Name) ||
					hello.ServerName == "" && net.ParseIP(candidate.Name) != nil {
					to = candidate
					return p.authority.issue(to.Name)
				}
			}
			return nil, errOtherName
		},
	})
	ctx, cancel := context.WithTimeout(context.Background(), handshakeTimeout)
	defer cancel()
	err = conn.HandshakeContext(ctx)
	return conn, to, err
}

// whyNoHandshake explains a failed handshake. It returns "" if the server merely hung up.
func whyNoHandshake(err error) string {
	failure, _ := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, errOtherName):
		return errOtherName.Error()
	case errors.As(err, new(tls.RecordHeaderError)):
		return "it does not use TLS, and a brokered secret travels only over HTTPS"
	// OpenSSL sends its alert before it has the handshake's keys, so that arrives as a record that cannot be read.
	case failure != nil && (failure.Op == "remote error" || failure.Op == "local error"):
		return fmt.Sprintf("it does not trust the certificate authority that mcpm names in SSL_CERT_FILE (%v)", failure.Err)
	}
	return ""
}

// singleConn is a [net.Listener] that accepts one connection, which is open already.
type singleConn struct{ conn net.Conn }

func (l *singleConn) Accept() (conn net.Conn, err error) {
	if conn, l.conn = l.conn, nil; conn == nil {
		return nil, net.ErrClosed
	}
	return conn, nil
}

func (*singleConn) Close() error   { return nil }
func (*singleConn) Addr() net.Addr { return &net.TCPAddr{} }
