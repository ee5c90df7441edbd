package provenance

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"mcpm/providers/disk"
	"mcpm/providers/source"
)

// maxRootAge is how long a cached root serves before TUF is asked for a newer one.
const maxRootAge = 24 * time.Hour

// roots hands out the trusted root. It goes to the root's origin at most once.
type roots struct {
	options Options

	mu      sync.Mutex
	inUse   *trust
	asked   bool
	failure error
}

// current prefers a young cached root, then the newest, then an old cached one.
func (r *roots) current(ctx context.Context) (*trust, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.inUse != nil {
		return r.inUse, nil
	}
	cached, young := r.cached()
	if !young {
		if err := r.update(ctx); err == nil || cached == nil {
			return r.inUse, err
		}
	}
	r.inUse = cached
	return cached, nil
}

// newest returns the root that its origin has today.
func (r *roots) newest(ctx context.Context) (*trust, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	err := r.update(ctx)
	return r.inUse, err
}

func (r *roots) update(ctx context.Context) error {
	if r.asked {
		return r.failure
	}
	newest, err := r.load(ctx)
	switch {
	case err == nil:
		r.inUse = newest
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		r.failure = &noRootError{cause: err}
	}
	r.asked = true
	return r.failure
}

func (r *roots) load(ctx context.Context) (*trust, error) {
	if r.options.RootFile == "" {
		return r.repository().download(ctx)
	}
	return readTrust(r.options.RootFile)
}

func (r *roots) cached() (cached *trust, young bool) {
	if r.options.RootFile != "" || r.options.CacheDir == "" {
		return nil, false
	}
	path := r.repository().copyPath()
	info, err := os.Stat(path)
	if err != nil {
		return nil, false
	}
	cached, err = readTrust(path)
	if err != nil {
		return nil, false
	}
	return cached, time.Since(info.ModTime()).Abs() < maxRootAge
}

func (r *roots) repository() repository { return repository(r.options) }

func readTrust(path string) (*trust, error) {
	data, err := disk.ReadSettings(path)
	if err != nil {
		return nil, err
	}
	trusted, err := parseTrust(data)
	if err != nil {
		return nil, fmt.Errorf("%s is not a trusted root: %w", path, err)
	}
	return trusted, nil
}

// noRootError is a failure to get the trusted root. It says nothing about any bundle.
type noRootError struct{ cause error }

func (e *noRootError) Error() string {
	return fmt.Sprintf("getting Sigstore's trusted root: %v\nTry again online, or set MCPM_TRUSTED_ROOT to a valid "+
		"trusted_root.json", e.cause)
}

func (e *noRootError) Unwrap() []error { return []error{e.cause, source.ErrUnavailable} }
