package pypi

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"mcpm/providers/fetch"
	"mcpm/providers/source"
	"mcpm/spec/remedy"
)

const maxWheelSize = 2 << 30

// readWheel passes a wheel to read, from the cache if it is intact there. The
// hash is taken from the open file, so it is of the bytes that read gets.
func (s *Source) readWheel(ctx context.Context, project string, w wheel, read func(*archive) error) error {
	opened, size, err := s.openWheel(ctx, project, w)
	if err != nil {
		return err
	}
	defer opened.Close()
	content, err := openArchive(opened, size)
	if err == nil {
		err = read(content)
	}
	if err != nil {
		return refusedWheel(w, err)
	}
	return nil
}

func refusedWheel(w wheel, cause error) error {
	return remedy.With(fmt.Errorf("%s cannot be used: %w", w.filename, cause), "Pin another version of that package")
}

func (s *Source) openWheel(ctx context.Context, project string, w wheel) (*os.File, int64, error) {
	defer s.downloads.Lock(w.sha256)()
	if cached, size, err := s.openCached(w); err == nil {
		return cached, size, nil
	}
	if s.offline {
		return nil, 0, fmt.Errorf("%s is not in the cache: %w", w.filename, source.ErrOffline)
	}
	if err := s.download(ctx, project, w); err != nil {
		return nil, 0, err
	}
	return s.openCached(w)
}

func (s *Source) wheelPath(w wheel) string {
	return filepath.Join(s.cacheDir, "wheels", w.sha256+".whl")
}

func (s *Source) openCached(w wheel) (*os.File, int64, error) {
	cached, err := os.Open(s.wheelPath(w))
	if err != nil {
		return nil, 0, err
	}
	size, err := copyChecked(io.Discard, cached, w)
	if err != nil {
		return nil, 0, errors.Join(err, cached.Close())
	}
	return cached, size, nil
}

// copyChecked fails with a [*source.DigestError] if what it has copied is not w.
func copyChecked(to io.Writer, from io.Reader, w wheel) (size int64, err error) {
	hash := sha256.New()
	size, err = io.Copy(io.MultiWriter(to, hash), from)
	if err != nil {
		return 0, err
	}
	if got := (wheel{w.filename, hex.EncodeToString(hash.Sum(nil))}); got != w {
		return 0, &source.DigestError{Package: w.filename, Locked: w.digest(), Got: got.digest()}
	}
	return size, nil
}

// download puts a wheel in the cache, if it has its hash and is safe to unpack.
func (s *Source) download(ctx context.Context, project string, w wheel) error {
	path := s.wheelPath(w)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(path), "partial-")
	if err != nil {
		return err
	}
	defer func() { _, _ = partial.Close(), os.Remove(partial.Name()) }()
	size, err := s.fetchWheel(ctx, project, w, partial)
	if err != nil {
		return err
	}
	if _, err := openArchive(partial, size); err != nil {
		return refusedWheel(w, err)
	}
	if err := partial.Close(); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}

func (s *Source) fetchWheel(ctx context.Context, project string, w wheel, to *os.File) (size int64, err error) {
	all, err := s.connect(ctx)
	if err != nil {
		return 0, err
	}
	p, err := s.project(ctx, project)
	if err != nil {
		return 0, err
	}
	version, _ := wheelVersion(project, w.filename)
	listed, found := p.release(version).find(w.filename)
	if !found {
		return 0, remedy.With(fmt.Errorf("the index no longer has %s", w.filename),
			"Run \"mcpm lock --upgrade\" to pin the server anew")
	}
	err = all.client.Stream(ctx, fetch.Request{URL: listed.address.String(), Limit: maxWheelSize},
		func(body io.Reader) error {
			if err := to.Truncate(0); err != nil {
				return err
			}
			size, err = copyChecked(io.NewOffsetWriter(to, 0), body, w)
			return err
		})
	return size, explain(err)
}
