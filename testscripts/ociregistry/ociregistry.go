// Package ociregistry is a container registry on loopback, for tests. Its methods panic on failure, because only a
// mistake in a test can make them fail.
package ociregistry

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/google/go-containerregistry/pkg/registry"
)

// Options configures a registry.
type Options struct {
	// NoReferrers turns off the referrers API, so that clients store attachments under a tag.
	NoReferrers bool
	// User and Password, if set, are required of every request.
	User, Password string
}

// Registry keeps images in memory.
type Registry struct {
	Publisher

	server *httptest.Server
	down   atomic.Bool
	// tampered maps a digest to the bytes that are served instead of its content.
	tampered sync.Map
}

// Start returns an empty registry that is listening.
func Start(options Options) *Registry {
	r := &Registry{}
	store := registry.New(registry.WithReferrersSupport(!options.NoReferrers),
		registry.Logger(log.New(io.Discard, "", 0)))
	r.server = httptest.NewServer(r.wrap(store))
	r.Publisher = Publisher{
		Host: strings.TrimPrefix(r.server.URL, "http://"), User: options.User, Password: options.Password,
	}
	return r
}

// Close stops the registry.
func (r *Registry) Close() { r.server.Close() }

// SetDown makes the registry answer every request with 503, or stop doing so.
func (r *Registry) SetDown(down bool) { r.down.Store(down) }

// Tamper makes the registry serve content when it is asked for digest.
func (r *Registry) Tamper(digest string, content []byte) { r.tampered.Store(digest, content) }

func (r *Registry) wrap(store http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		user, password, _ := request.BasicAuth()
		switch tampered, isTampered := r.tampered.Load(path.Base(request.URL.Path)); {
		case r.down.Load():
			// This header lets the client retry without waiting.
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.User != "" && (user != r.User || password != r.Password):
			w.Header().Set("WWW-Authenticate", `Basic realm="images"`)
			w.WriteHeader(http.StatusUnauthorized)
		case isTampered:
			_, _ = w.Write(tampered.([]byte))
		default:
			store.ServeHTTP(w, request)
		}
	}
}
