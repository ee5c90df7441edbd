package provenance

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"path"
	"path/filepath"
	"time"

	"github.com/sigstore/sigstore-go/pkg/tuf"
	"github.com/theupdateframework/go-tuf/v2/metadata"

	"mcpm/providers/disk"
	"mcpm/providers/fetch"
	"mcpm/providers/source"
)

const (
	rootTarget = "trusted_root.json"
	tufTimeout = 10 * time.Second
)

// tufRepository is the TUF repository that publishes the trusted root.
type tufRepository Options

func (r tufRepository) url() string { return cmp.Or(r.TUFURL, tuf.DefaultMirror) }

// dir returns the cache folder. Each pair of repository and root.json has its own folder, so that a cached root is
// never used with another repository or other keys.
func (r tufRepository) dir() string {
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q", r.url(), r.TUFRootFile))
	return filepath.Join(r.CacheDir, "sigstore", fmt.Sprintf("%x", key[:8]))
}

// cachedRootPath returns where the last valid root is kept. TUF's own cache is useless offline, because its
// metadata expires within days.
func (r tufRepository) cachedRootPath() string { return filepath.Join(r.dir(), rootTarget) }

func (r tufRepository) download(ctx context.Context) (*trustedRoot, error) {
	if r.Offline {
		return nil, source.ErrOffline
	}
	client, err := r.connect(ctx)
	if err != nil {
		return nil, err
	}
	data, err := client.GetTarget(rootTarget)
	if err != nil {
		return nil, err
	}
	trusted, err := parseTrustedRoot(data)
	if err != nil || r.CacheDir == "" {
		return trusted, err
	}
	return trusted, disk.Write(r.cachedRootPath(), data, disk.Private)
}

func (r tufRepository) connect(ctx context.Context) (*tuf.Client, error) {
	network, err := fetch.New(fetch.FromEnvironment())
	if err != nil {
		return nil, err
	}
	options := &tuf.Options{
		RepositoryBaseURL: r.url(),
		Root:              tuf.DefaultRoot(),
		CachePath:         r.dir(),
		DisableLocalCache: r.CacheDir == "",
		Fetcher:           fetcher{ctx: ctx, client: network},
	}
	if r.TUFRootFile != "" {
		options.Root, err = disk.ReadSettings(r.TUFRootFile)
		if err != nil {
			return nil, fmt.Errorf("reading MCPM_TUF_ROOT: %w", err)
		}
	}
	return tuf.New(options)
}

// fetcher makes HTTP requests for the TUF library. It stores a context because the library's interface passes none.
type fetcher struct {
	ctx    context.Context
	client *fetch.Client
}

func (f fetcher) DownloadFile(address string, limit int64, _ time.Duration) ([]byte, error) {
	data, err := f.client.Bytes(f.ctx, fetch.Request{URL: address, Limit: limit, Timeout: tufTimeout})
	if fetch.Status(err) == http.StatusNotFound {
		// The library needs this error type to learn that there is no newer root.
		return nil, &metadata.ErrDownloadHTTP{StatusCode: http.StatusNotFound, URL: path.Base(address)}
	}
	return data, err
}
