package provenance

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"mcpm/providers/disk"
	"mcpm/providers/fetch"
	"mcpm/spec/remedy"
)

// maxRootAge is how long a cached root is used before TUF is asked for a newer root.
const maxRootAge = 24 * time.Hour

// rootProvider provides the trusted root. It loads the root from its file or from TUF at most once.
type rootProvider struct {
	options Options

	mu    sync.Mutex
	inUse *trustedRoot
	// loaded is true once loading the newest root has been tried. failure is the error of that attempt.
	loaded  bool
	failure error
}

// current returns a recent cached root if there is one, or else the newest root, or else an old cached root.
func (r *rootProvider) current(ctx context.Context) (*trustedRoot, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.inUse != nil {
		return r.inUse, nil
	}
	cached, recent := r.cached()
	if !recent {
		if err := r.update(ctx); err == nil || cached == nil {
			return r.inUse, err
		}
	}
	r.inUse = cached
	return cached, nil
}

// newest returns the latest root, from the configured file or from TUF.
func (r *rootProvider) newest(ctx context.Context) (*trustedRoot, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	err := r.update(ctx)
	return r.inUse, err
}

// update makes the newest root the one in use. It tries only once, and afterwards repeats the outcome, unless the
// attempt was cancelled. The caller must hold mu.
func (r *rootProvider) update(ctx context.Context) error {
	if r.loaded {
		return r.failure
	}
	newest, err := r.load(ctx)
	switch {
	case err == nil:
		r.inUse = newest
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		r.failure = remedy.With(fetch.Unavailable(fmt.Errorf("getting Sigstore's trusted root: %w", err)),
			"Try again online, or set MCPM_TRUSTED_ROOT to a valid trusted_root.json")
	}
	r.loaded = true
	return r.failure
}

func (r *rootProvider) load(ctx context.Context) (*trustedRoot, error) {
	if r.options.RootFile == "" {
		return r.repository().download(ctx)
	}
	return readTrustedRoot(r.options.RootFile)
}

// cached returns the root that was last downloaded, or nil, and whether it is younger than [maxRootAge].
func (r *rootProvider) cached() (cached *trustedRoot, recent bool) {
	if r.options.RootFile != "" || r.options.CacheDir == "" {
		return nil, false
	}
	path := r.repository().cachedRootPath()
	info, err := os.Stat(path)
	if err != nil {
		return nil, false
	}
	cached, err = readTrustedRoot(path)
	if err != nil {
		return nil, false
	}
	return cached, time.Since(info.ModTime()).Abs() < maxRootAge
}

func (r *rootProvider) repository() tufRepository { return tufRepository(r.options) }

func readTrustedRoot(path string) (*trustedRoot, error) {
	data, err := disk.ReadSettings(path)
	if err != nil {
		return nil, err
	}
	trusted, err := parseTrustedRoot(data)
	if err != nil {
		return nil, fmt.Errorf("%s is not a trusted root: %w", path, err)
	}
	return trusted, nil
}
