// Package npmregistry is an npm registry and a forward proxy for tests. Both
// listen on loopback only, and like net/http/httptest they panic if they cannot
// start.
package npmregistry

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// ProxiedHost is a host name that only a [Proxy] can reach. Go never uses a proxy for a loopback address, so tests
// of proxies address the registry by this name.
const ProxiedHost = "packages.test"

// GitLabPath is the path of the registry under [Options.GitLab].
const GitLabPath = "/api/v4/packages/npm"

// Options configures a registry. The zero value gives a registry on plain HTTP that needs no token.
type Options struct {
	// Token, if set, is required of every request as a bearer token.
	Token string
	// TLS makes the registry use HTTPS, with the self-signed certificate that [Registry.CAPEM] returns.
	TLS bool
	// SHA1Only announces no sha512, as for packages from before 2017.
	SHA1Only bool
	// UnusualTarballPaths serves tarballs at paths that a client can learn only from the package's metadata.
	UnusualTarballPaths bool
	// GitLab imitates GitLab's registry for a whole instance. The registry is below [GitLabPath], its tarballs are
	// below the path of a project, and it answers 404 to a request without the token.
	GitLab bool
}

// Registry serves the packages that were published to it.
type Registry struct {
	// URL has no final slash.
	URL string
	// ProxiedURL is URL with [ProxiedHost] as its host.
	ProxiedURL string

	options Options
	server  *httptest.Server
	log     requestLog

	mu       sync.Mutex
	packages map[string]*publishedPackage
	tarballs map[string][]byte
	mirror   bool
	down     bool
}

// Start returns a running, empty registry.
func Start(options Options) *Registry {
	r := &Registry{options: options, packages: map[string]*publishedPackage{}, tarballs: map[string][]byte{}}
	r.server = httptest.NewUnstartedServer(http.HandlerFunc(r.serve))
	if options.TLS {
		startTLS(r.server)
	} else {
		r.server.Start()
	}
	r.URL = r.server.URL
	r.ProxiedURL = strings.Replace(r.URL, "127.0.0.1", ProxiedHost, 1)
	return r
}

// Close stops the registry.
func (r *Registry) Close() { r.server.Close() }

// Requests returns a line such as "GET /@scope/name" for each request so far. The line ends in " (authorized)" if
// the request had an Authorization header.
func (r *Registry) Requests() []string { return r.log.lines() }

func (r *Registry) serve(w http.ResponseWriter, request *http.Request) {
	line := request.Method + " " + request.URL.Path
	authorization := request.Header.Get("Authorization")
	if authorization != "" {
		line += " (authorized)"
	}
	r.log.add(line)
	if r.options.Token != "" && authorization != "Bearer "+r.options.Token {
		status := http.StatusUnauthorized
		if r.options.GitLab {
			status = http.StatusNotFound
		}
		http.Error(w, `{"error":"authentication required"}`, status)
		return
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.down {
		w.Header().Set("Retry-After", "0")
		http.Error(w, `{"error":"down"}`, http.StatusServiceUnavailable)
		return
	}
	if tarball, ok := r.tarballs[request.URL.Path]; ok {
		_, _ = w.Write(tarball)
		return
	}
	document, err := r.document(request)
	switch {
	case err != nil:
		http.Error(w, err.Error(), http.StatusInternalServerError)
	case document == nil:
		http.Error(w, `{"error":"not found"}`, http.StatusNotFound)
	default:
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(document)))
		http.ServeContent(w, request, "", time.Time{}, bytes.NewReader(document))
	}
}

// document returns the JSON at a request's path, or nil if there is none.
func (r *Registry) document(request *http.Request) ([]byte, error) {
	location := strings.TrimPrefix(request.URL.Path, GitLabPath)
	if name := strings.TrimPrefix(location, "/"); r.packages[name] != nil {
		scheme, _, _ := strings.Cut(r.URL, ":")
		return json.Marshal(r.packument(name, scheme+"://"+request.Host))
	}
	if r.mirror {
		return nil, nil
	}
	if location == keysPath {
		return []byte(`{"keys":[{"keyid":"SHA256:test"}]}`), nil
	}
	if attestations := r.attestations(strings.TrimPrefix(location, attestationsPath)); attestations != nil {
		return json.Marshal(map[string][]attestation{"attestations": attestations})
	}
	return nil, nil
}

type requestLog struct {
	mu      sync.Mutex
	entries []string
}

func (l *requestLog) add(line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = append(l.entries, line)
}

func (l *requestLog) lines() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.entries)
}
