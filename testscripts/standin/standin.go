// Package standin imitates the internet behind a company's proxy, for tests. Services answer under their real host
// names, but only through a proxy that demands a password, and with certificates from a throw-away authority.
// Everything listens on loopback, and like net/http/httptest the package panics if it cannot start.
package standin

import (
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// Route is one endpoint of a service.
type Route struct {
	// Pattern is a pattern of [http.ServeMux] with a host, such as "GET api.example.com/v1/items".
	Pattern string
	// Header, as "Name: value", and Query, as "name=value", are required of a request if they are set.
	Header, Query string
	// Body is the answer, and ContentType is its type, which is JSON if empty.
	Body, ContentType string
	// Handler, if set, answers instead of Body.
	Handler http.Handler
}

// Internet serves routes behind a proxy. It answers any other request with 404, and never connects to a real host.
type Internet struct {
	// ProxyURL includes the user name and password.
	ProxyURL string

	authority *authority
	// plain and secure serve the routes over HTTP and HTTPS. The proxy sends every request to one of them.
	proxy, plain, secure *httptest.Server

	mu       sync.Mutex
	log      []string
	answered int
}

// Start returns a running proxy with the routes behind it.
func Start(routes ...Route) *Internet {
	n := &Internet{authority: newAuthority()}
	services := http.NewServeMux()
	services.HandleFunc("/", func(w http.ResponseWriter, request *http.Request) {
		n.refuse(w, request, http.StatusNotFound)
	})
	for _, route := range routes {
		services.HandleFunc(route.Pattern, func(w http.ResponseWriter, request *http.Request) {
			n.serve(route, w, request)
		})
	}
	n.plain = httptest.NewServer(services)
	n.secure = httptest.NewUnstartedServer(services)
	n.secure.TLS = &tls.Config{GetCertificate: n.authority.issue}
	n.secure.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	n.secure.StartTLS()
	n.proxy = httptest.NewServer(http.HandlerFunc(n.serveProxy))
	n.ProxyURL = strings.Replace(n.proxy.URL, "://", "://"+proxyLogin.String()+"@", 1)
	return n
}

// Close stops the proxy and the services.
func (n *Internet) Close() {
	for _, server := range []*httptest.Server{n.proxy, n.plain, n.secure} {
		server.CloseClientConnections()
		server.Close()
	}
}

// Authority returns the certificate that a client must trust, in DER.
func (n *Internet) Authority() []byte { return n.authority.certificate.Raw }

// Answered returns the number of requests that matched a route and had its credentials.
func (n *Internet) Answered() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.answered
}

// Log returns a line for each request to the proxy or to a service so far, with the outcome.
func (n *Internet) Log() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.log)
}

func (n *Internet) serve(route Route, w http.ResponseWriter, request *http.Request) {
	if !route.admits(request) {
		n.refuse(w, request, http.StatusUnauthorized)
		return
	}
	n.record(request, http.StatusOK)
	n.mu.Lock()
	n.answered++
	n.mu.Unlock()
	if route.Handler != nil {
		route.Handler.ServeHTTP(w, request)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if route.ContentType != "" {
		w.Header().Set("Content-Type", route.ContentType)
	}
	_, _ = io.WriteString(w, route.Body) // A write fails only if the client has gone.
}

func (r Route) admits(request *http.Request) bool {
	header, headerValue, _ := strings.Cut(r.Header, ": ")
	parameter, parameterValue, _ := strings.Cut(r.Query, "=")
	return request.Header.Get(header) == headerValue && request.URL.Query().Get(parameter) == parameterValue
}

func (n *Internet) refuse(w http.ResponseWriter, request *http.Request, status int) {
	n.record(request, status)
	http.Error(w, http.StatusText(status), status)
}

func (n *Internet) record(request *http.Request, status int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.log = append(n.log, fmt.Sprintf("%d %s %s%s", status, request.Method, request.Host, request.URL.Path))
}
