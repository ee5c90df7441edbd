// Package images is a container registry on loopback, for tests. Its methods
// panic where they fail, which only a mistake in a test can cause.
package images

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

// Options says what kind of registry to start.
type Options struct {
	// NoReferrers leaves out the referrers API, so that attachments go under a tag.
	NoReferrers bool
	// User and Password, if set, are demanded of every request.
	User, Password string
}

// Registry keeps images in memory.
type Registry struct {
	Publisher

	server *httptest.Server
	down   atomic.Bool
	// forged maps a digest to the bytes that are served in its place.
	forged sync.Map
}

// Start returns an empty registry that is listening.
func Start(options Options) *Registry {
	r := &Registry{}
	store := registry.New(registry.WithReferrersSupport(!options.NoReferrers),
		registry.Logger(log.New(io.Discard, "", 0)))
	r.server = httptest.NewServer(r.before(store))
	r.Publisher = Publisher{
		Host: strings.TrimPrefix(r.server.URL, "http://"), User: options.User, Password: options.Password,
	}
	return r
}

// Close stops the registry.
func (r *Registry) Close() { r.server.Close() }

// SetDown makes the registry answer every request with 503, or stop doing so.
func (r *Registry) SetDown(down bool) { r.down.Store(down) }

// Forge makes the registry serve content when it is asked for digest.
func (r *Registry) Forge(digest string, content []byte) { r.forged.Store(digest, content) }

func (r *Registry) before(store http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		user, password, _ := request.BasicAuth()
		switch forged, isForged := r.forged.Load(path.Base(request.URL.Path)); {
		case r.down.Load():
			// A client that honours this spends no time on its retries.
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.User != "" && (user != r.User || password != r.Password):
			w.Header().Set("WWW-Authenticate", `Basic realm="images"`)
			w.WriteHeader(http.StatusUnauthorized)
		case isForged:
			_, _ = w.Write(forged.([]byte))
		default:
			store.ServeHTTP(w, request)
		}
	}
}
