package pypi

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// catalog is what uv gets to see of the index.
type catalog interface {
	// list fails with [errNoProject] for a name that it does not have.
	list(ctx context.Context, project string) ([]file, error)
	metadata(ctx context.Context, project string, f file) (metadata, error)
	send(ctx context.Context, project string, f file, to io.Writer) error
}

// gateway is the index that uv works against, and also its proxy, so that a
// request for any other address ends here.
type gateway struct {
	catalog catalog
	// token keeps this machine's other users from the private packages behind the gateway.
	token string

	mu sync.Mutex
	// failed is the first error, of which uv knows only that there was one.
	failed error
}

// offer is a file as uv gets to see it.
type offer struct {
	Filename string `json:"filename"`
	URL      string `json:"url"`
	// Hashes stays empty: mcpm checks each wheel, and then packs it anew.
	Hashes         struct{} `json:"hashes"`
	RequiresPython string   `json:"requires-python,omitempty"`
	Yanked         bool     `json:"yanked"`
	CoreMetadata   bool     `json:"core-metadata"`
}

// uvPip runs a command of "uv pip" with c as its only index.
func (w workshop) uvPip(ctx context.Context, c catalog, args ...string) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return fmt.Errorf("uv needs a loopback port to work through: %w", err)
	}
	serving, stop := context.WithCancel(ctx)
	g := &gateway{catalog: c, token: rand.Text()}
	server := &http.Server{
		Handler: g, ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return serving },
	}
	go func() { _ = server.Serve(listener) }() // If it stops early, uv fails.

	w.environ = slices.Concat(w.environ, environ{
		fmt.Sprintf("UV_DEFAULT_INDEX=http://mcpm:%s@%s/", g.token, listener.Addr()),
		fmt.Sprintf("ALL_PROXY=http://%s", listener.Addr()),
		// The gateway retries, and answers only once it has the whole wheel.
		"UV_HTTP_RETRIES=0", "UV_HTTP_TIMEOUT=3600",
	})
	_, err = w.uv(ctx, slices.Concat([]string{"pip"}, args, []string{"--quiet", "--no-build"})...)
	stop()
	_ = server.Shutdown(context.WithoutCancel(ctx))
	if err != nil {
		return cmp.Or(g.failed, err)
	}
	return nil
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	project, filename, _ := strings.Cut(strings.TrimPrefix(request.URL.Path, "/"), "/")
	_, password, _ := request.BasicAuth()
	if subtle.ConstantTimeCompare([]byte(password), []byte(g.token)) != 1 || request.Method != http.MethodGet ||
		!isName(project) {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	err := g.serve(request.Context(), w, normalize(project), filename)
	switch {
	case err == nil:
	case errors.Is(err, errNoProject) && filename == "":
		w.WriteHeader(http.StatusNotFound)
	default:
		if request.Context().Err() == nil {
			g.record(err)
		}
		// Part of a wheel may be on its way, and must not pass for the whole.
		panic(http.ErrAbortHandler)
	}
}

func (g *gateway) record(err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.failed = cmp.Or(g.failed, err)
}

func (g *gateway) serve(ctx context.Context, w http.ResponseWriter, project, filename string) error {
	files, err := g.catalog.list(ctx, project)
	if err != nil {
		return err
	}
	if filename == "" {
		return servePage(w, project, files)
	}
	filename, wantsMetadata := strings.CutSuffix(filename, ".metadata")
	f, found := release(files).find(filename)
	if !found {
		return fmt.Errorf("uv asked for %q, which the index does not list", filename)
	}
	if !wantsMetadata {
		return g.catalog.send(ctx, project, f, w)
	}
	about, err := g.catalog.metadata(ctx, project, f)
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, string(about))
	return err
}

func servePage(w http.ResponseWriter, project string, files []file) error {
	offers := make([]offer, len(files))
	for i, f := range files {
		offers[i] = offer{
			Filename: f.filename, URL: f.filename, RequiresPython: f.requiresPython, Yanked: f.yanked.set,
			CoreMetadata: true,
		}
	}
	w.Header().Set("Content-Type", jsonPageType)
	return json.NewEncoder(w).Encode(struct {
		Meta  map[string]string `json:"meta"`
		Name  string            `json:"name"`
		Files []offer           `json:"files"`
	}{map[string]string{"api-version": "1.0"}, project, offers})
}
