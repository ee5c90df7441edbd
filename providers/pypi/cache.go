package pypi

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"mcpm/providers/disk"
	"mcpm/providers/fetch"
	"mcpm/providers/pypi/pkglock"
	"mcpm/providers/pypi/pkgname"
	"mcpm/providers/pypi/wheelfile"
	"mcpm/providers/source"
	"mcpm/spec/remedy"
)

const maxWheelSize = 2 << 30

// readWheel opens a wheel and passes it to read. It downloads the wheel unless the cache has an intact copy. The
// hash is checked on the open file, so it covers the bytes that read gets.
func (s *Source) readWheel(
	ctx context.Context, project string, w pkglock.Wheel, read func(*wheelfile.Archive) error,
) error {
	opened, size, err := s.openWheel(ctx, project, w)
	if err != nil {
		return err
	}
	defer opened.Close()
	content, err := wheelfile.Open(opened, size)
	if err == nil {
		err = read(content)
	}
	if err != nil {
		return unusableWheelError(w, err)
	}
	return nil
}

func unusableWheelError(w pkglock.Wheel, cause error) error {
	return remedy.With(fmt.Errorf("%s cannot be used: %w", w.Filename, cause), "Pin another version of that package")
}

// openWheel opens a wheel whose hash has been checked, and returns its size. It downloads the wheel if necessary.
func (s *Source) openWheel(ctx context.Context, project string, w pkglock.Wheel) (*os.File, int64, error) {
	defer s.downloadLocks.Lock(w.SHA256)()
	if cached, size, err := s.openCached(w); err == nil {
		return cached, size, nil
	}
	if s.offline {
		return nil, 0, fmt.Errorf("%s is not in the cache: %w", w.Filename, source.ErrOffline)
	}
	if _, err := s.download(ctx, project, w); err != nil {
		return nil, 0, err
	}
	return s.openCached(w)
}

func (s *Source) wheelPath(w pkglock.Wheel) string {
	return filepath.Join(s.cacheDir, "wheels", w.SHA256+".whl")
}

func (s *Source) openCached(w pkglock.Wheel) (*os.File, int64, error) {
	cached, err := os.Open(s.wheelPath(w))
	if err != nil {
		return nil, 0, err
	}
	_, size, err := copyChecked(io.Discard, cached, w)
	if err != nil {
		return nil, 0, errors.Join(err, cached.Close())
	}
	return cached, size, nil
}

// copyChecked copies a wheel and returns it with the hash of its bytes. It returns a [*source.DigestError] if w has
// another hash.
func copyChecked(to io.Writer, from io.Reader, w pkglock.Wheel) (got pkglock.Wheel, size int64, err error) {
	hash := sha256.New()
	size, err = io.Copy(io.MultiWriter(to, hash), from)
	got = pkglock.Wheel{Filename: w.Filename, SHA256: hex.EncodeToString(hash.Sum(nil))}
	if err == nil && w.SHA256 != "" && got != w {
		err = &source.DigestError{Package: w.Filename, Locked: w.Digest(), Got: got.Digest()}
	}
	return got, size, err
}

// withHashes returns a release in which every wheel has a SHA-256. It downloads the wheels for which the index
// announces none.
func (s *Source) withHashes(ctx context.Context, project string, r release) (hashed release, err error) {
	hashed = slices.Clone(r)
	for i, f := range r {
		if f.SHA256 != "" {
			continue
		}
		hashed[i].Wheel, err = s.hashed.Get(f.Filename, func() (pkglock.Wheel, error) {
			return s.download(ctx, project, f.Wheel)
		})
		if err != nil {
			return nil, err
		}
	}
	return hashed, nil
}

// download fetches a wheel, and stores it in the cache if its hash matches and it is safe to unpack. It returns the
// wheel with its hash, which w may lack.
func (s *Source) download(ctx context.Context, project string, w pkglock.Wheel) (pkglock.Wheel, error) {
	dir := filepath.Dir(s.wheelPath(w))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return w, err
	}
	partial, err := os.CreateTemp(dir, "partial-")
	if err != nil {
		return w, err
	}
	defer func() { _, _ = partial.Close(), os.Remove(partial.Name()) }()
	got, size, err := s.fetchWheel(ctx, project, w, partial)
	if err != nil {
		return w, err
	}
	if _, err := wheelfile.Open(partial, size); err != nil {
		return w, unusableWheelError(w, err)
	}
	if err := partial.Close(); err != nil {
		return w, err
	}
	return got, disk.Move(partial.Name(), s.wheelPath(got))
}

// fetchWheel downloads a wheel into file, and returns it with its SHA-256. If w has no SHA-256 to check against, the
// MD5 that the index announces is checked instead, if there is one.
func (s *Source) fetchWheel(
	ctx context.Context, project string, w pkglock.Wheel, file *os.File,
) (got pkglock.Wheel, size int64, err error) {
	configured, err := s.connect(ctx)
	if err != nil {
		return w, 0, err
	}
	p, err := s.project(ctx, project)
	if err != nil {
		return w, 0, err
	}
	version, _ := pkgname.WheelVersion(project, w.Filename)
	listed, found := p.release(version).find(w.Filename)
	if !found {
		return w, 0, cmp.Or(p.checkQuarantine(), remedy.With(fmt.Errorf("the index no longer has %s", w.Filename),
			"Run \"mcpm lock --upgrade\" to pin the server anew"))
	}
	err = configured.client.Stream(ctx, fetch.Request{URL: listed.address.String(), Limit: maxWheelSize},
		func(body io.Reader) error {
			if err := file.Truncate(0); err != nil {
				return err
			}
			md5Hash := md5.New()
			got, size, err = copyChecked(io.MultiWriter(io.NewOffsetWriter(file, 0), md5Hash), body, w)
			if sum := hex.EncodeToString(md5Hash.Sum(nil)); err == nil && w.SHA256 == "" && cmp.Or(listed.md5, sum) != sum {
				return remedy.With(errors.New("its MD5 is not the one that the index announces"), "Check your index or mirror")
			}
			return err
		})
	return got, size, explainAccessError(err)
}

// inspect returns a wheel's metadata and console scripts, read from the verified wheel itself.
func (s *Source) inspect(
	ctx context.Context, project string, w pkglock.Wheel,
) (meta wheelfile.Metadata, scripts wheelfile.Scripts, err error) {
	err = s.readWheel(ctx, project, w, func(content *wheelfile.Archive) error {
		data, err := content.ReadInfo("METADATA")
		meta, scripts = wheelfile.Metadata(data), content.Scripts
		return err
	})
	return meta, scripts, err
}

// metadataOf returns a wheel's metadata, without downloading the wheel if the index serves the metadata separately.
// The separate file is not verified. That is safe because Install reads the wheels themselves.
func (s *Source) metadataOf(ctx context.Context, project string, f indexFile) (wheelfile.Metadata, error) {
	if !f.hasMetadata {
		hashed, err := s.withHashes(ctx, project, release{f})
		if err != nil {
			return "", err
		}
		meta, _, err := s.inspect(ctx, project, hashed[0].Wheel)
		return meta, err
	}
	address := *f.address
	address.Path, address.RawPath = address.Path+".metadata", address.EscapedPath()+".metadata"
	data, err := s.get(ctx, fetch.Request{URL: address.String(), Limit: wheelfile.MaxMetadataSize})
	return wheelfile.Metadata(data), err
}
