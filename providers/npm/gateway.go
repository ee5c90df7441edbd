package npm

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
	"strings"
	"sync"
	"time"

	"mcpm/providers/fetch"
)

// gateway is the registry that npm resolves against, and also its proxy, so
// that a request for any other address ends here.
//
// It shows npm only what the shape of a tree should depend on. Real engines,
// platforms and shrinkwraps are left out because they make the result differ
// between machines and npm versions, and git, URL and file dependencies so that
// npm never goes after them.
type gateway struct {
	source    *Source
	overrides overrides
	// before is the cut-off for releases that are old enough, or zero.
	before time.Time
	server *http.Server
	host   string
	// token keeps this machine's other users from the private packages behind the gateway.
	token string

	mu sync.Mutex
	// failed is the first error other than a missing package. npm would pass
	// over one that concerns an optional package, and lock less than the whole.
	failed  error
	missing map[string]error
}

// offer is a version as npm gets to see it.
type offer struct {
	Name       string            `json:"name"`
	Version    string            `json:"version"`
	Deprecated string            `json:"deprecated,omitempty"`
	Engines    map[string]string `json:"engines,omitempty"`
	needs
	Dist struct {
		Tarball string `json:"tarball"`
	} `json:"dist"`
}

// lastResort is an engine that no machine has. npm takes a version that needs it
// only if no other fits, where its --before would fail the whole tree.
var lastResort = map[string]string{"node": "<0.0.0"}

func (s *Source) startGateway(ctx context.Context, rules overrides, before time.Time) (*gateway, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("npm needs a loopback port to resolve through: %w", err)
	}
	g := &gateway{
		source: s, overrides: rules, before: before, host: listener.Addr().String(), token: rand.Text(),
		missing: map[string]error{},
	}
	g.server = &http.Server{
		Handler: g, ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return ctx },
	}
	go func() { _ = g.server.Serve(listener) }() // If it stops early, npm fails.
	return g, nil
}

func (g *gateway) close() { _ = g.server.Close() }

func (g *gateway) url() string { return "http://" + g.host + "/" }

func (g *gateway) tarballURL(name, version string) string {
	return g.url() + name + "/-/" + version + ".tgz"
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	name, file, wantsTarball := strings.Cut(strings.TrimPrefix(request.URL.Path, "/"), "/-/")
	authorized := subtle.ConstantTimeCompare([]byte(request.Header.Get("Authorization")), []byte("Bearer "+g.token)) == 1
	if !authorized || request.Method != http.MethodGet || request.Host != g.host || !isName(name) {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	var err error
	if wantsTarball {
		err = g.serveTarball(request.Context(), w, name, strings.TrimSuffix(file, ".tgz"))
	} else {
		err = g.servePackument(request.Context(), w, name)
	}
	if err != nil && request.Context().Err() == nil {
		w.WriteHeader(g.record(name, err, wantsTarball))
	}
}

func (g *gateway) servePackument(ctx context.Context, w http.ResponseWriter, name string) error {
	p, err := g.source.packument(ctx, name)
	if err != nil {
		return err
	}
	p = p.favouring(g.before)
	offers := make(map[string]offer, len(p.Versions))
	for version, m := range p.Versions {
		offered := offer{Name: name, Version: version, needs: g.needs(m)}
		offered.Dist.Tarball = g.tarballURL(name, version)
		if m.isDeprecated() {
			offered.Deprecated = "deprecated"
		}
		if p.fresh[version] {
			offered.Engines = lastResort
		}
		offers[version] = offered
	}
	w.Header().Set("Content-Type", "application/json")
	// A write fails only if npm has hung up, and so does not need the answer.
	_ = json.NewEncoder(w).Encode(struct {
		Name     string            `json:"name"`
		Tags     map[string]string `json:"dist-tags,omitempty"`
		Versions map[string]offer  `json:"versions"`
	}{name, p.Tags, offers})
	return nil
}

func (g *gateway) needs(m *manifest) needs {
	overridden, _ := g.overrides.apply(m.published())
	return overridden.registryOnly()
}

// serveTarball lets npm look at the packages that another one bundles. npm
// unpacks the tarball to do so, so it must first pass the limits of an install.
func (g *gateway) serveTarball(ctx context.Context, w io.Writer, name, version string) error {
	p, err := g.source.hashed(ctx, name, version)
	if err != nil {
		return err
	}
	tarball, err := g.source.openTarball(ctx, p)
	if err != nil {
		return err
	}
	defer tarball.Close()
	if err := readArchive(ctx, tarball, new(budget), func(archivedFile) error { return nil }); err != nil {
		return fmt.Errorf("reading %s: %w", label(p), err)
	}
	if _, err := tarball.Seek(0, io.SeekStart); err != nil {
		return err
	}
	_, _ = io.Copy(w, tarball) // npm refuses an archive that is cut short.
	return nil
}

// record keeps an error for [gateway.verdict], and returns the status for npm.
func (g *gateway) record(name string, err error, aboutTarball bool) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !aboutTarball && fetch.Status(err) == http.StatusNotFound {
		g.missing[name] = err
		return http.StatusNotFound
	}
	g.failed = cmp.Or(g.failed, err)
	return http.StatusBadGateway
}

// verdict returns the error of a run of npm, in terms of the real registry.
func (g *gateway) verdict(runErr error) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	report, ok := errors.AsType[*npmError](runErr)
	if g.failed != nil || !ok {
		return cmp.Or(g.failed, runErr)
	}
	for name, err := range g.missing {
		if report.Code == "E404" && strings.Contains(report.Summary+" ", g.url()+strings.Replace(name, "/", "%2f", 1)+" ") {
			return fmt.Errorf("a dependency is missing: %w", err)
		}
	}
	if report.Code == "ETARGET" || report.Code == "ERESOLVE" {
		return fmt.Errorf("%w; check the server's overrides, or add one to choose another version of that package", report)
	}
	return fmt.Errorf("%w; npm may run no git and reach nothing but the registry, so choose a version of the server "+
		"that needs neither", report)
}
