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
	"mcpm/providers/npm/pkglock"
	"mcpm/providers/npm/pkgspec"
	"mcpm/providers/npm/tgz"
)

// standIn is a loopback server that acts as npm's registry and as its proxy, so npm can reach no other address.
//
// It gives npm only the fields that should decide the shape of a tree. Engines, platforms and shrinkwraps are
// omitted because they make the result differ between machines and npm versions. Git, URL and file dependencies are
// omitted so that npm never fetches them.
type standIn struct {
	source    *Source
	overrides overrides
	// cutoff makes npm prefer the releases that were published before that time. Zero means no preference.
	cutoff time.Time
	server *http.Server
	host   string
	// token stops other users of this machine from reading private packages through the stand-in registry.
	token string

	mu sync.Mutex
	// firstError is the first error other than a missing package. The stand-in registry keeps it because npm ignores
	// errors about optional packages, and would lock an incomplete tree.
	firstError error
	// missing holds the error for each package that the registry does not have.
	missing map[string]error
}

// offeredVersion is a version of a package as the stand-in registry shows it to npm.
type offeredVersion struct {
	Name       string            `json:"name"`
	Version    string            `json:"version"`
	Deprecated string            `json:"deprecated,omitempty"`
	Engines    map[string]string `json:"engines,omitempty"`
	pkglock.Requirements
	Dist struct {
		Tarball string `json:"tarball"`
	} `json:"dist"`
}

// impossibleEngine is an engine requirement that no machine meets. The stand-in registry gives it to releases that are
// too new, so npm picks them only if no other version fits. npm's own --before option would fail the whole tree in that
// case.
var impossibleEngine = map[string]string{"node": "<0.0.0"}

func (s *Source) startStandIn(ctx context.Context, rules overrides, cutoff time.Time) (*standIn, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("npm needs a loopback port to resolve through: %w", err)
	}
	g := &standIn{
		source: s, overrides: rules, cutoff: cutoff, host: listener.Addr().String(), token: rand.Text(),
		missing: map[string]error{},
	}
	g.server = &http.Server{
		Handler: g, ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return ctx },
	}
	go func() { _ = g.server.Serve(listener) }() // If the server stops early, npm reports the failure.
	return g, nil
}

func (g *standIn) close() { _ = g.server.Close() }

func (g *standIn) url() string { return "http://" + g.host + "/" }

func (g *standIn) tarballURL(name, version string) string {
	return g.url() + name + "/-/" + version + ".tgz"
}

func (g *standIn) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	name, file, wantsTarball := strings.Cut(strings.TrimPrefix(request.URL.Path, "/"), "/-/")
	authorized := subtle.ConstantTimeCompare([]byte(request.Header.Get("Authorization")), []byte("Bearer "+g.token)) == 1
	if !authorized || request.Method != http.MethodGet || request.Host != g.host || !pkgspec.IsName(name) {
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
		w.WriteHeader(g.recordError(name, err, wantsTarball))
	}
}

// servePackument sends npm the list of a package's versions, reduced to the fields of [offeredVersion].
func (g *standIn) servePackument(ctx context.Context, w http.ResponseWriter, name string) error {
	published, err := g.source.packument(ctx, name)
	if err != nil {
		return err
	}
	published = published.preferOlderThan(g.cutoff)
	offers := make(map[string]offeredVersion, len(published.Versions))
	for version, m := range published.Versions {
		offered := offeredVersion{Name: name, Version: version, Requirements: g.offeredRequirements(m)}
		offered.Dist.Tarball = g.tarballURL(name, version)
		if m.isDeprecated() {
			offered.Deprecated = "deprecated"
		}
		if published.tooNew[version] {
			offered.Engines = impossibleEngine
		}
		offers[version] = offered
	}
	w.Header().Set("Content-Type", "application/json")
	// A write fails only if npm has closed the connection and no longer needs the answer.
	_ = json.NewEncoder(w).Encode(struct {
		Name     string                    `json:"name"`
		Tags     map[string]string         `json:"dist-tags,omitempty"`
		Versions map[string]offeredVersion `json:"versions"`
	}{name, published.Tags, offers})
	return nil
}

// offeredRequirements returns a version's dependencies as npm should see them: with the overrides applied, and without
// git, URL and file dependencies.
func (g *standIn) offeredRequirements(m *manifest) pkglock.Requirements {
	overridden, _ := g.overrides.apply(m.publishedRequirements())
	return overridden.RegistryOnly()
}

// serveTarball sends npm a tarball so that npm can list the packages bundled in it. npm unpacks the tarball, so the
// standIn first checks it against the limits of an install.
func (g *standIn) serveTarball(ctx context.Context, w io.Writer, name, version string) error {
	pkg, err := g.source.packageWithDigest(ctx, name, version)
	if err != nil {
		return err
	}
	tarball, err := g.source.openTarball(ctx, pkg)
	if err != nil {
		return err
	}
	defer tarball.Close()
	if err := tgz.Walk(ctx, tarball, new(tgz.Budget), func(tgz.File) error { return nil }); err != nil {
		return fmt.Errorf("reading %s: %w", pkglock.Label(pkg), err)
	}
	if _, err := tarball.Seek(0, io.SeekStart); err != nil {
		return err
	}
	_, _ = io.Copy(w, tarball) // An error can be ignored, because npm rejects a truncated archive.
	return nil
}

// recordError saves an error for [standIn.explainFailure], and returns the HTTP status to send to npm.
func (g *standIn) recordError(name string, err error, aboutTarball bool) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !aboutTarball && fetch.Status(err) == http.StatusNotFound {
		g.missing[name] = err
		return http.StatusNotFound
	}
	g.firstError = cmp.Or(g.firstError, err)
	return http.StatusBadGateway
}

// explainFailure rewrites the error from a run of npm so that it refers to the real registry, not the stand-in
// registry.
func (g *standIn) explainFailure(runErr error) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	report, ok := errors.AsType[*npmError](runErr)
	if g.firstError != nil || !ok {
		return cmp.Or(g.firstError, runErr)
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
