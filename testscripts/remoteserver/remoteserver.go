// Package remoteserver is a remote MCP server for tests. It wraps the Go SDK's server in a handler that can require a
// sign-in and imitate network failures. It listens on loopback only, and like net/http/httptest it panics if it
// cannot start.
package remoteserver

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpm/testscripts/issuer"
)

// Transport is the kind of HTTP transport that a server uses.
type Transport string

// These are the transports. Only Stateless supports revision 2026-07-28.
const (
	Sessions  Transport = "sessions"
	Stateless Transport = "stateless"
	Legacy    Transport = "sse"
)

// Options configures a server.
type Options struct {
	// Transport is Sessions if it is empty.
	Transport Transport
	// JSON makes the server reply with JSON bodies instead of event streams.
	JSON bool
	// TLS makes the server use HTTPS and HTTP/2, with [Server.Certificate].
	TLS bool
	// Key, if set, must be each request's bearer token.
	Key string
	// Issuer, if set, must have issued each request's token. The tool admin needs the scope admin.
	Issuer *issuer.Server
	// NoMetadata makes the server answer 404 for its protected resource metadata.
	NoMetadata bool
}

// Fault is a failure that the server can imitate.
type Fault string

// These are the faults.
const (
	// None makes the server work normally.
	None Fault = ""
	// Drop runs each tool call, and closes the connections before it replies.
	Drop Fault = "drop"
	// Stall accepts requests and never answers them.
	Stall Fault = "stall"
	// Down closes every connection as soon as it is accepted.
	Down Fault = "down"
)

// Request is a request that the server has received.
type Request struct {
	// Method is the JSON-RPC method, or the HTTP method if the request has no JSON-RPC method.
	Method string
	Header http.Header
}

// Server is a running server.
type Server struct {
	// URL is the MCP endpoint.
	URL string

	server *httptest.Server
	closed chan struct{}

	mu          sync.Mutex
	options     Options
	mcp         *mcp.Server
	handler     http.Handler
	description string
	fault       Fault
	requests    []Request
	runs        int
}

// Start returns a running server.
func Start(options Options) *Server {
	s := &Server{options: options, description: "Returns the text.", closed: make(chan struct{})}
	s.resetSessions()
	routes := http.NewServeMux()
	routes.HandleFunc("/mcp", s.serveMCP)
	routes.HandleFunc("GET "+metadataPath, s.serveMetadata)
	s.server = httptest.NewUnstartedServer(routes)
	s.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.server.Listener = listener{s.server.Listener, s}
	s.server.EnableHTTP2 = options.TLS
	if options.TLS {
		s.server.StartTLS()
	} else {
		s.server.Start()
	}
	s.URL = s.server.URL + "/mcp"
	return s
}

// Close stops the server.
func (s *Server) Close() {
	close(s.closed)
	s.Fail(Down)
	s.server.Close()
}

// Certificate returns the PEM certificate that a client must trust.
func (s *Server) Certificate() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.server.Certificate().Raw})
}

// Pin returns the hash of the server's public key, in the form that tls_pin takes.
func (s *Server) Pin() string {
	digest := sha256.Sum256(s.server.Certificate().RawSubjectPublicKeyInfo)
	return "sha256:" + base64.StdEncoding.EncodeToString(digest[:])
}

// Fail makes the server imitate a fault until the next call of Fail.
func (s *Server) Fail(fault Fault) {
	s.locked(func() { s.fault = fault })
	if fault == Down {
		s.server.CloseClientConnections()
	}
}

// Forget drops every session and leaves the connections open, as if the sessions had expired.
func (s *Server) Forget() { s.locked(s.resetSessions) }

// Restart drops every session and closes every connection.
func (s *Server) Restart() {
	s.Forget()
	s.server.CloseClientConnections()
}

// ChangeTool changes the description of the tool "echo", and notifies the connected clients.
func (s *Server) ChangeTool(description string) {
	s.locked(func() {
		s.description = description
		s.addEcho()
	})
}

// SetIssuer moves the server to another issuer.
func (s *Server) SetIssuer(to *issuer.Server) { s.locked(func() { s.options.Issuer = to }) }

// Requests returns the requests that the MCP endpoint has received, in order.
func (s *Server) Requests() (requests []Request) {
	s.locked(func() { requests = slices.Clone(s.requests) })
	return requests
}

// Runs returns the number of tool calls that the server has run.
func (s *Server) Runs() (runs int) {
	s.locked(func() { runs = s.runs })
	return runs
}

func (s *Server) locked(act func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	act()
}

func (s *Server) has(fault Fault) (has bool) {
	s.locked(func() { has = s.fault == fault })
	return has
}

// listener closes each new connection while the server imitates the fault [Down].
type listener struct {
	net.Listener
	server *Server
}

func (l listener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil || !l.server.has(Down) {
			return conn, err
		}
		_ = conn.Close()
	}
}
