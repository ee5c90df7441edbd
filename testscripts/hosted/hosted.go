// Package hosted is a remote MCP server for tests: the Go SDK's, behind a front that can ask for a sign-in and fail
// as real servers do. It listens on loopback only, and like net/http/httptest it panics if it cannot start.
package hosted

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

// Transport is how a server speaks.
type Transport string

// The transports. Only Stateless has revision 2026-07-28.
const (
	Sessions  Transport = "sessions"
	Stateless Transport = "stateless"
	Legacy    Transport = "sse"
)

// Options are what servers differ in.
type Options struct {
	// Transport is Sessions if it is empty.
	Transport Transport
	// JSON answers with bodies in the place of streams.
	JSON bool
	// TLS serves https and HTTP/2, under [Server.Certificate].
	TLS bool
	// Key, if set, must be each request's bearer token.
	Key string
	// Issuer, if set, must have issued each request's token. The tool admin needs the scope admin.
	Issuer *issuer.Server
	// NoMetadata withholds the resource metadata.
	NoMetadata bool
}

// Fault is a way to fail.
type Fault string

// The faults.
const (
	// None is good health.
	None Fault = ""
	// Drop runs each tool call and cuts the connections before its reply.
	Drop Fault = "drop"
	// Stall takes requests and answers none.
	Stall Fault = "stall"
	// Down cuts every connection as it is made.
	Down Fault = "down"
)

// Request is what the server was sent.
type Request struct {
	// Method is the JSON-RPC method or, where there is none, that of HTTP.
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
	s.boot()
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

// Certificate is the PEM that a client must trust.
func (s *Server) Certificate() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.server.Certificate().Raw})
}

// Pin is the server's key as tls_pin takes it.
func (s *Server) Pin() string {
	digest := sha256.Sum256(s.server.Certificate().RawSubjectPublicKeyInfo)
	return "sha256:" + base64.StdEncoding.EncodeToString(digest[:])
}

// Fail sets the fault that holds from now on.
func (s *Server) Fail(fault Fault) {
	s.locked(func() { s.fault = fault })
	if fault == Down {
		s.server.CloseClientConnections()
	}
}

// Forget loses every session and leaves the connections open, as when sessions expire.
func (s *Server) Forget() { s.locked(s.boot) }

// Restart loses every session and connection.
func (s *Server) Restart() {
	s.Forget()
	s.server.CloseClientConnections()
}

// ChangeTool gives the tool echo another description, and tells the clients that listen.
func (s *Server) ChangeTool(description string) {
	s.locked(func() {
		s.description = description
		s.addEcho()
	})
}

// SetIssuer moves the server to another issuer.
func (s *Server) SetIssuer(to *issuer.Server) { s.locked(func() { s.options.Issuer = to }) }

// Requests returns what came to the MCP endpoint, in order.
func (s *Server) Requests() (requests []Request) {
	s.locked(func() { requests = slices.Clone(s.requests) })
	return requests
}

// Runs says how often a tool has run.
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
