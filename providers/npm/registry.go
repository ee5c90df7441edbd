package npm

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"mcpm/providers/fetch"
	"mcpm/providers/memo"
	"mcpm/providers/npm/npmrc"
	"mcpm/providers/npm/pkglock"
	"mcpm/providers/source"
)

const maxPackumentSize = 256 << 20

// registry is the client for the registries in the user's npm settings.
type registry struct {
	client *fetch.Client
	// anonymous is a client that sends no credentials. It is nil if the user has none.
	anonymous *fetch.Client
	// addresses maps each scope to its registry. The key "" holds the default registry.
	addresses map[string]*url.URL
	// hasSigningKeys caches the results of [registry.hasKeys] by registry address.
	hasSigningKeys memo.Values[bool]
	// anonymousStatuses caches the results of [registry.anonymousStatus] by package name.
	anonymousStatuses memo.Values[int]
}

// connect returns the registry client, which it creates on first use. All requests go through that client, even
// offline.
func (s *Source) connect(ctx context.Context) (*registry, error) {
	return s.registry.Get("", func() (*registry, error) {
		settings, err := s.readSettings(ctx)
		if err != nil {
			return nil, err
		}
		addresses, err := settings.Registries()
		if err != nil {
			return nil, err
		}
		options, err := settings.Network(addresses)
		if err != nil {
			return nil, err
		}
		options.CacheDir, options.Offline = filepath.Join(s.cacheDir, "documents"), s.offline
		client, err := fetch.New(options)
		if err != nil {
			return nil, fmt.Errorf("applying npm's cafile and ca, and NODE_EXTRA_CA_CERTS: %w", err)
		}
		r := &registry{client: client, addresses: addresses}
		if len(options.Credentials) > 0 {
			options.Credentials, options.CacheDir = nil, ""
			r.anonymous, err = fetch.New(options)
		}
		return r, err
	})
}

// baseURL returns the URL of a package's registry, with a trailing slash.
func (r *registry) baseURL(name string) string {
	address := r.addresses[""]
	if scope, _, scoped := strings.Cut(name, "/"); scoped && r.addresses[scope] != nil {
		address = r.addresses[scope]
	}
	return address.Scheme + "://" + address.Host + strings.TrimRight(address.EscapedPath(), "/") + "/"
}

func (r *registry) packument(ctx context.Context, name string) ([]byte, error) {
	// mcpm asks for the full record, because the abbreviated one lacks release times and libc.
	data, err := r.fetchJSON(ctx, r.packumentURL(name), maxPackumentSize)
	return data, r.withAdvice(name, err)
}

func (r *registry) packumentURL(name string) string {
	return r.baseURL(name) + strings.Replace(name, "/", "%2f", 1)
}

// fetchJSON fetches a JSON document, revalidating any cached copy. Offline, it returns the cached copy.
func (r *registry) fetchJSON(ctx context.Context, address string, limit int64) ([]byte, error) {
	return r.client.Bytes(ctx, fetch.Request{
		URL: address, Accept: "application/json", Limit: limit, MaxAge: fetch.Revalidate,
	})
}

func (r *registry) conventionalTarballURL(name, version string) string {
	return r.baseURL(name) + name + "/-/" + path.Base(name) + "-" + version + ".tgz"
}

// withAdvice adds advice to an error from fetching the package called name.
func (r *registry) withAdvice(name string, err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, tooLarge := errors.AsType[*fetch.SizeError](err)
	switch status := fetch.Status(err); {
	case err == nil, tooLarge, errors.Is(err, context.Canceled), errors.Is(err, source.ErrOffline):
		return err
	case status == http.StatusNotFound:
		return fmt.Errorf(
			"%s was not found: %w; check the name, and for a private package the registry and token in your own .npmrc",
			name, err)
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fmt.Errorf("access to %s was refused: %w; run \"npm login --registry %s\" or check the token in your own "+
			".npmrc (a project's is not read)", name, err, r.baseURL(name))
	case untrusted:
		return fmt.Errorf("%w; if your company has its own certificate authority, name it with \"npm config set cafile "+
			"FILE\" or NODE_EXTRA_CA_CERTS", err)
	}
	return fmt.Errorf("%w; try again, or check the registry and proxy in your npm settings", err)
}

// readSettings runs "npm config list" in a scratch folder, and returns the user's settings.
func (s *Source) readSettings(ctx context.Context) (npmrc.Settings, error) {
	project, err := s.newScratchProject(pkglock.Requirements{})
	if err != nil {
		return npmrc.Settings{}, err
	}
	defer project.remove()
	output, err := project.run(ctx, s.environ, "config", "list")
	if err != nil {
		return npmrc.Settings{}, fmt.Errorf("reading your npm settings: %w; check that \"npm config list\" works", err)
	}
	var reported map[string]pkglock.StringList
	if json.Unmarshal(output, &reported) != nil {
		return npmrc.Settings{}, errors.New(
			`"npm config list --json" did not print JSON; check that the npm on the PATH is version 10 or later`)
	}

	values := map[string][]string{}
	for key, value := range reported {
		values[key] = value
	}
	return npmrc.Load(values, s.environ)
}
