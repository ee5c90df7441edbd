package egress

import (
	"cmp"
	"context"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"slices"
	"time"
)

// User is the user name to send with the proxy's credential.
const User = "mcpm"

const (
	headerTimeout = 30 * time.Second
	idleTimeout   = 90 * time.Second
)

// discardLog discards net/http's log, which would copy text from the sandbox into mcpm's output.
var discardLog = log.New(io.Discard, "", 0)

// ServeProxy serves CONNECT requests and requests for absolute URLs, until the listener is closed. If credential is
// not empty, clients must send it as the password of basic authentication.
func (g *Gateway) ServeProxy(l net.Listener, credential string) {
	transport := &http.Transport{
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			return g.connectTo(ctx, address)
		},
		DisableCompression: true,
		IdleConnTimeout:    idleTimeout,
		MaxIdleConns:       16,
	}
	defer transport.CloseIdleConnections()
	// Some HTTP libraries send an https URL to their proxy without a tunnel, and leave TLS to the proxy.
	transport.DialTLSContext = g.connectWithTLS
	server := &http.Server{
		Handler:           &proxy{gateway: g, credential: credential, forwarder: newForwarder(transport)},
		ReadHeaderTimeout: headerTimeout,
		ErrorLog:          discardLog,
	}
	_ = server.Serve(l) // Serve returns only when the listener fails or is closed.
	_ = server.Close()
}

var errNotAHost = errors.New("mcpm: the proxy takes CONNECT HOST:PORT, or a request for an absolute URL")

// connectTo connects to a HOST:PORT that the sandboxed program supplied, if the gateway allows that destination.
func (g *Gateway) connectTo(ctx context.Context, address string) (net.Conn, error) {
	to, ok := parseDestination(address)
	if !ok || to.Port == 0 {
		return nil, errNotAHost
	}
	return g.connect(ctx, to)
}

func (g *Gateway) connectWithTLS(ctx context.Context, _, address string) (_ net.Conn, err error) {
	var config tls.Config
	config.ServerName, _, _ = net.SplitHostPort(address) // connectTo refuses an address that this cannot split.
	if g.Roots != nil {
		config.RootCAs, err = g.Roots()
		if err != nil {
			return nil, err
		}
	}
	conn, err := g.connectTo(ctx, address)
	if err != nil {
		return nil, err
	}
	return tls.Client(conn, &config), nil
}

// newForwarder returns the handler of requests for absolute URLs.
func newForwarder(transport http.RoundTripper) http.Handler {
	return &httputil.ReverseProxy{
		// Restore the query, because ReverseProxy drops the parts that it cannot parse.
		Rewrite:       func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      discardLog,
		ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, err error) { writeError(w, err) },
	}
}

type proxy struct {
	gateway    *Gateway
	credential string
	forwarder  http.Handler
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	to, _ := parseDestination(r.URL.Host) // An invalid host gives the zero value, which is not brokered.
	if r.URL.Scheme == "https" {
		to.Port = cmp.Or(to.Port, httpsPort)
	}
	switch isBrokered := to.Port != 0 && !to.Wildcard() && slices.Contains(p.gateway.brokeredNames(to), to); {
	case !p.authorized(r):
		w.Header().Set("Proxy-Authenticate", `Basic realm="mcpm"`)
		http.Error(w, "mcpm: this proxy serves one sandbox\nSend the credential that is in HTTPS_PROXY.",
			http.StatusProxyAuthRequired)
	case isBrokered && r.Method == http.MethodConnect:
		if inside := openTunnel(w); inside != nil {
			p.gateway.brokered.Serve(inside, to)
		}
	case isBrokered && r.URL.Scheme == "https":
		p.gateway.brokered.Forward(w, r, to)
	case r.Method == http.MethodConnect:
		p.tunnel(w, r)
	case r.URL.IsAbs():
		p.forwarder.ServeHTTP(w, r)
	default:
		writeError(w, errNotAHost)
	}
}

func (p *proxy) authorized(r *http.Request) bool {
	// net/http parses basic authentication only from the Authorization header.
	parsed := http.Request{Header: http.Header{"Authorization": r.Header["Proxy-Authorization"]}}
	_, password, _ := parsed.BasicAuth()
	return p.credential == "" || subtle.ConstantTimeCompare([]byte(password), []byte(p.credential)) == 1
}

func (p *proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	// A half-close cancels the request's context, but the tunnel must stay open.
	outside, err := p.gateway.connectTo(context.WithoutCancel(r.Context()), r.URL.Host)
	if err != nil {
		writeError(w, err)
		return
	}
	defer func() { _ = outside.Close() }()
	if inside := openTunnel(w); inside != nil {
		defer func() { _ = inside.Close() }()
		copyBothWays(inside, outside)
	}
}

// openTunnel accepts a CONNECT request and returns its connection, or nil if that fails.
func openTunnel(w http.ResponseWriter) net.Conn {
	inside, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		writeError(w, err)
		return nil
	}
	if _, err := fmt.Fprint(inside, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		_ = inside.Close()
		return nil
	}
	if size := buffered.Reader.Buffered(); size > 0 {
		return eagerConn{inside, io.MultiReader(io.LimitReader(buffered, int64(size)), inside)}
	}
	return inside
}

// eagerConn is the connection of a client that did not wait for the answer to its CONNECT. reader starts with what it
// has sent already.
type eagerConn struct {
	net.Conn
	reader io.Reader
}

func (c eagerConn) Read(buffer []byte) (int, error) { return c.reader.Read(buffer) }
func (c eagerConn) CloseWrite() error               { return c.Conn.(*net.TCPConn).CloseWrite() }

func writeError(w http.ResponseWriter, err error) {
	status := http.StatusBadGateway
	if errors.Is(err, errRefused) {
		status = http.StatusForbidden
	} else if errors.Is(err, errNotAHost) {
		status = http.StatusBadRequest
	}
	http.Error(w, err.Error(), status)
}
