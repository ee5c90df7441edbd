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

	"mcpm/providers/pypi/pkgname"
	"mcpm/providers/pypi/uvconfig"
	"mcpm/providers/pypi/wheelfile"
)

// catalog supplies the packages that the gateway shows to uv.
type catalog interface {
	// list returns a project's files, or [errNoProject] if the catalog lacks the project.
	list(ctx context.Context, project string) ([]indexFile, error)
	// metadata returns a wheel's METADATA file.
	metadata(ctx context.Context, project string, f indexFile) (wheelfile.Metadata, error)
	// send writes a whole wheel.
	send(ctx context.Context, project string, f indexFile, to io.Writer) error
}

// gateway is a loopback server that acts as uv's index and as its proxy, so uv can reach no other address.
type gateway struct {
	catalog catalog
	// token stops other users of this machine from reading private packages through the gateway.
	token string

	mu sync.Mutex
	// firstError is the first error in answering a request. It is kept for the user, because uv sees only an aborted
	// request.
	firstError error
}

// offeredFile is a file as the gateway shows it to uv.
type offeredFile struct {
	Filename string `json:"filename"`
	URL      string `json:"url"`
	// Hashes stays empty, because mcpm checks each wheel itself and then repacks it, which changes the hash.
	Hashes         struct{} `json:"hashes"`
	RequiresPython string   `json:"requires-python,omitempty"`
	Yanked         bool     `json:"yanked"`
	CoreMetadata   bool     `json:"core-metadata"`
}

// uvPip runs a "uv pip" command with c as its only index.
func (scratch scratchDir) uvPip(ctx context.Context, c catalog, args ...string) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return fmt.Errorf("uv needs a loopback port to work through: %w", err)
	}
	serveCtx, stop := context.WithCancel(ctx)
	g := &gateway{catalog: c, token: rand.Text()}
	server := &http.Server{
		Handler: g, ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return serveCtx },
	}
	go func() { _ = server.Serve(listener) }() // If the server stops early, uv reports the failure.

	scratch.environ = slices.Concat(scratch.environ, uvconfig.Environ{
		fmt.Sprintf("UV_DEFAULT_INDEX=http://mcpm:%s@%s/", g.token, listener.Addr()),
		fmt.Sprintf("ALL_PROXY=http://%s", listener.Addr()),
		// uv gets no retries and a long timeout, because the gateway does its own retries, and answers only after it has
		// downloaded the whole wheel.
		"UV_HTTP_RETRIES=0", "UV_HTTP_TIMEOUT=3600",
	})
	_, err = scratch.uv(ctx, slices.Concat([]string{"pip"}, args, []string{"--quiet", "--no-build"})...)
	stop()
	_ = server.Shutdown(context.WithoutCancel(ctx))
	if err != nil {
		return cmp.Or(g.firstError, err)
	}
	return nil
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	project, filename, _ := strings.Cut(strings.TrimPrefix(request.URL.Path, "/"), "/")
	_, password, _ := request.BasicAuth()
	if subtle.ConstantTimeCompare([]byte(password), []byte(g.token)) != 1 || request.Method != http.MethodGet ||
		!pkgname.IsName(project) {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	err := g.serve(request.Context(), w, pkgname.Normalize(project), filename)
	switch {
	case err == nil:
	case errors.Is(err, errNoProject) && filename == "":
		w.WriteHeader(http.StatusNotFound)
	default:
		if request.Context().Err() == nil {
			g.recordError(err)
		}
		// Part of a wheel may have been sent. Aborting the connection keeps uv from taking it as complete.
		panic(http.ErrAbortHandler)
	}
}

func (g *gateway) recordError(err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.firstError = cmp.Or(g.firstError, err)
}

// serve sends the project's list of files if filename is empty. Otherwise it sends that wheel or, for a name that ends
// in ".metadata", the wheel's metadata.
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
	meta, err := g.catalog.metadata(ctx, project, f)
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, string(meta))
	return err
}

func servePage(w http.ResponseWriter, project string, files []indexFile) error {
	offers := make([]offeredFile, len(files))
	for i, f := range files {
		offers[i] = offeredFile{
			Filename: f.Filename, URL: f.Filename, RequiresPython: f.requiresPython, Yanked: f.yanked.Set,
			CoreMetadata: true,
		}
	}
	w.Header().Set("Content-Type", jsonPageType)
	return json.NewEncoder(w).Encode(struct {
		Meta  map[string]string `json:"meta"`
		Name  string            `json:"name"`
		Files []offeredFile     `json:"files"`
	}{map[string]string{"api-version": "1.0"}, project, offers})
}
