// Package pypiindex is a Python package index for tests. It listens on loopback
// only, and like net/http/httptest it panics if it cannot start.
package pypiindex

import (
	"bytes"
	"encoding/pem"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// Options configures an index. The zero value gives an index on plain HTTP that needs no login, and that serves
// JSON pages, each wheel's metadata, and provenance.
type Options struct {
	// Login, as "user:password", is required of every request if it is set.
	Login string
	// TLS makes the index use HTTPS, with the self-signed certificate that [Index.CAPEM] returns.
	TLS bool
	// HTMLOnly serves the oldest form of the API, which has no JSON, upload times or separate metadata.
	HTMLOnly bool
	// NoProvenance leaves out all mention of provenance, as mirrors do.
	NoProvenance bool
	// MD5Only announces an MD5 instead of a SHA-256 in HTML pages, as older private indexes do.
	MD5Only bool
	// Forbids answers 403 for a project that the index lacks, as an index in a storage bucket does.
	Forbids bool
}

// Index serves the releases that were published to it. Its methods that take a
// name and a version panic if there is no such release.
type Index struct {
	// URL is a value for UV_DEFAULT_INDEX.
	URL string

	options Options
	server  *httptest.Server

	mu       sync.Mutex
	down     bool
	requests []string
	projects map[string]*project
}

type project struct {
	status, reason string
	files          []*file
}

// offered returns the files that the index serves. PEP 792 allows none for a quarantined project.
func (p *project) offered() []*file {
	if p.status == "quarantined" {
		return nil
	}
	return p.files
}

// Start returns a running, empty index.
func Start(options Options) *Index {
	x := &Index{options: options, projects: map[string]*project{}}
	x.server = httptest.NewUnstartedServer(http.HandlerFunc(x.serve))
	// The server's error log is discarded, because tests provoke failed handshakes on purpose.
	x.server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	if options.TLS {
		x.server.StartTLS()
	} else {
		x.server.Start()
	}
	x.URL = x.server.URL + "/simple"
	return x
}

// Close stops the index.
func (x *Index) Close() { x.server.Close() }

// CAPEM returns the certificate that a client must trust, or nil without TLS.
func (x *Index) CAPEM() []byte {
	if !x.options.TLS {
		return nil
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: x.server.Certificate().Raw})
}

// SetDown starts or ends an outage, in which every answer is 503.
func (x *Index) SetDown(down bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.down = down
}

// Requests returns a line such as "GET /simple/name/" for each request so far. The line ends in " (authorized)" if
// the request had an Authorization header.
func (x *Index) Requests() []string {
	x.mu.Lock()
	defer x.mu.Unlock()
	return slices.Clone(x.requests)
}

func (x *Index) serve(w http.ResponseWriter, request *http.Request) {
	x.mu.Lock()
	defer x.mu.Unlock()
	line := request.Method + " " + request.URL.Path
	user, password, authorized := request.BasicAuth()
	if authorized {
		line += " (authorized)"
	}
	x.requests = append(x.requests, line)

	area, rest, _ := strings.Cut(strings.TrimPrefix(request.URL.Path, "/"), "/")
	name, filename, _ := strings.Cut(rest, "/")
	switch p := x.projects[name]; {
	case x.down:
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusServiceUnavailable)
	case x.options.Login != "" && user+":"+password != x.options.Login:
		w.WriteHeader(http.StatusUnauthorized)
	case p == nil && x.options.Forbids:
		w.WriteHeader(http.StatusForbidden)
	case p == nil:
		w.WriteHeader(http.StatusNotFound)
	case area != "simple":
		p.serveFile(w, request, filename)
	case x.options.HTMLOnly || !strings.Contains(request.Header.Get("Accept"), jsonPageType):
		x.serveHTML(w, name, p)
	default:
		x.serveJSON(w, name, p)
	}
}

func (p *project) serveFile(w http.ResponseWriter, request *http.Request, filename string) {
	for _, f := range p.offered() {
		parts := map[string][]byte{
			f.name: f.content, f.name + ".metadata": f.metadata, f.name + ".provenance": f.provenance,
		}
		if content := parts[filename]; content != nil {
			// ServeContent answers range requests, as real indexes do. uv reads a wheel's metadata with them.
			http.ServeContent(w, request, "", time.Time{}, bytes.NewReader(content))
			return
		}
	}
	w.WriteHeader(http.StatusNotFound)
}
