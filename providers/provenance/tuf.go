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

// repository is the TUF repository that publishes the trusted root.
type repository Options

func (r repository) url() string { return cmp.Or(r.TUFURL, tuf.DefaultMirror) }

// dir keeps what one repository and anchor vouched for from serving under another.
func (r repository) dir() string {
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q", r.url(), r.TUFRootFile))
	return filepath.Join(r.CacheDir, "sigstore", fmt.Sprintf("%x", key[:8]))
}

// copyPath is where the last good root is kept. TUF's own cache cannot serve
// offline, because its metadata expires within days.
func (r repository) copyPath() string { return filepath.Join(r.dir(), rootTarget) }

func (r repository) download(ctx context.Context) (*trust, error) {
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
	trusted, err := parseTrust(data)
	if err != nil || r.CacheDir == "" {
		return trusted, err
	}
	return trusted, disk.Write(r.copyPath(), data, disk.Private)
}

func (r repository) connect(ctx context.Context) (*tuf.Client, error) {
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

// fetcher is the TUF library's way to the network. Its interface has no place for a context.
type fetcher struct {
	ctx    context.Context
	client *fetch.Client
}

func (f fetcher) DownloadFile(address string, limit int64, _ time.Duration) ([]byte, error) {
	data, err := f.client.Bytes(f.ctx, fetch.Request{URL: address, Limit: limit, Timeout: tufTimeout})
	if fetch.Status(err) == http.StatusNotFound {
		// This is how the library learns that it has the last of the roots.
		return nil, &metadata.ErrDownloadHTTP{StatusCode: http.StatusNotFound, URL: path.Base(address)}
	}
	return data, err
}
