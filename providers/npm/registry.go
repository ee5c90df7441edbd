package npm

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"mcpm/providers/fetch"
	"mcpm/providers/memo"
	"mcpm/providers/source"
)

const maxPackumentSize = 256 << 20

// registry reaches the registries that the user's npm settings name.
type registry struct {
	client *fetch.Client
	// anonymous sends no credential. It is nil if the user has none.
	anonymous *fetch.Client
	// addresses has the registry of each scope, and under "" that of all else.
	addresses map[string]*url.URL
	// signing says of each registry's address whether it has signing keys.
	signing memo.Values[bool]
	// refusals holds the answers of [registry.refusalOfStrangers].
	refusals memo.Values[int]
}

// connect is the only way to the network, or offline to what is cached of it.
func (s *Source) connect(ctx context.Context) (*registry, error) {
	return s.registry.Get("", func() (*registry, error) {
		user, err := s.readSettings(ctx)
		if err != nil {
			return nil, err
		}
		addresses, err := user.registries()
		if err != nil {
			return nil, err
		}
		options, err := user.network(addresses)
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

// base returns the address of a package's registry, with a final slash.
func (r *registry) base(name string) string {
	address := r.addresses[""]
	if scope, _, scoped := strings.Cut(name, "/"); scoped && r.addresses[scope] != nil {
		address = r.addresses[scope]
	}
	return address.Scheme + "://" + address.Host + strings.TrimRight(address.EscapedPath(), "/") + "/"
}

func (r *registry) packument(ctx context.Context, name string) ([]byte, error) {
	// The abbreviated form lacks release times and libc.
	data, err := r.document(ctx, r.packumentURL(name), maxPackumentSize)
	return data, r.explain(name, err)
}

func (r *registry) packumentURL(name string) string {
	return r.base(name) + strings.Replace(name, "/", "%2f", 1)
}

// document returns JSON that is current, or offline the last that was.
func (r *registry) document(ctx context.Context, address string, limit int64) ([]byte, error) {
	return r.client.Bytes(ctx, fetch.Request{
		URL: address, Accept: "application/json", Limit: limit, MaxAge: fetch.Revalidate,
	})
}

func (r *registry) usualTarballURL(name, version string) string {
	return r.base(name) + name + "/-/" + path.Base(name) + "-" + version + ".tgz"
}

// explain adds the remedy to an error from fetching the package called name.
func (r *registry) explain(name string, err error) error {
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
			".npmrc (a project's is not read)",
			name, err, r.base(name))
	case untrusted:
		return fmt.Errorf("%w; if your company has its own certificate authority, name it with \"npm config set cafile "+
			"FILE\" or NODE_EXTRA_CA_CERTS", err)
	}
	return fmt.Errorf("%w; try again, or check the registry and proxy in your npm settings", err)
}
