package npm

import (
	"context"
	"crypto/sha1"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"mcpm/providers/disk"
	"mcpm/providers/fetch"
	"mcpm/providers/npm/pkglock"
	"mcpm/providers/npm/pkgspec"
	"mcpm/providers/source"
)

const maxTarballSize = 512 << 20

// packageWithDigest returns a published version with its SHA-512. If the registry knows only the SHA-1, as for old
// packages, the method downloads the tarball to compute the SHA-512.
func (s *Source) packageWithDigest(ctx context.Context, name, version string) (source.Package, error) {
	m, err := s.manifest(ctx, name, version)
	if err != nil {
		return source.Package{}, err
	}
	p := source.Package{Name: name, Version: version, Digest: m.announcedDigest()}
	switch {
	case p.Digest == "":
		return p, fmt.Errorf(
			"the registry gives no hash for %s, so there is nothing to pin; use another version or registry",
			pkglock.Label(p))
	case strings.HasPrefix(p.Digest, pkgspec.SHA1Prefix):
		p.Digest, err = s.digests.Get(pkglock.Label(p), func() (string, error) { return s.download(ctx, p) })
	}
	return p, err
}

// openTarball opens a package's tarball, and downloads it unless the cache has an intact copy. The digest is
// checked on the open file, so it covers the bytes that the caller reads.
func (s *Source) openTarball(ctx context.Context, p source.Package) (*os.File, error) {
	defer s.downloadLocks.Lock(p.Digest)()
	if cached, err := s.openCached(p.Digest); err == nil {
		return cached, nil
	}
	if s.offline {
		return nil, fmt.Errorf("%s is not in the cache: %w", pkglock.Label(p), source.ErrOffline)
	}
	if _, err := s.download(ctx, p); err != nil {
		return nil, err
	}
	return s.openCached(p.Digest)
}

func (s *Source) tarballDir() string { return filepath.Join(s.cacheDir, "tarballs") }

func (s *Source) tarballPath(digest string) string {
	hash, _ := pkgspec.ParseSHA512(digest)
	return filepath.Join(s.tarballDir(), hex.EncodeToString(hash)+".tgz")
}

// openCached opens the cached tarball with the given digest, and fails unless its content has that digest.
func (s *Source) openCached(digest string) (*os.File, error) {
	file, err := os.Open(s.tarballPath(digest))
	if err != nil {
		return nil, err
	}
	got, err := digestOf(file, pkgspec.SHA512Prefix)
	if err == nil && got != digest {
		err = fmt.Errorf("%s was changed in the cache; try again", file.Name())
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// digestOf hashes a file with the same algorithm as example, which is a digest or a digest's prefix. It does not
// move the file's offset.
func digestOf(file *os.File, example string) (string, error) {
	prefix, hash := pkgspec.SHA512Prefix, sha512.New()
	if strings.HasPrefix(example, pkgspec.SHA1Prefix) {
		prefix, hash = pkgspec.SHA1Prefix, sha1.New()
	}
	if _, err := io.Copy(hash, io.NewSectionReader(file, 0, maxTarballSize+1)); err != nil {
		return "", err
	}
	return pkgspec.FormatDigest(prefix, hash.Sum(nil)), nil
}

// download fetches a tarball, checks it against p's digest, stores it in the cache and returns its SHA-512.
func (s *Source) download(ctx context.Context, p source.Package) (string, error) {
	if err := os.MkdirAll(s.tarballDir(), 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(s.tarballDir(), "partial-")
	if err != nil {
		return "", err
	}
	defer func() { _, _ = file.Close(), os.Remove(file.Name()) }()
	if err := s.fetchTarball(ctx, p, file); err != nil {
		return "", err
	}
	digest, err := digestOf(file, p.Digest)
	if err != nil {
		return "", err
	}
	if digest != p.Digest {
		return "", &source.DigestError{Package: pkglock.Label(p), Locked: p.Digest, Got: digest}
	}
	if strings.HasPrefix(digest, pkgspec.SHA1Prefix) {
		digest, err = digestOf(file, pkgspec.SHA512Prefix)
		if err != nil {
			return "", err
		}
	}
	if err := file.Close(); err != nil {
		return "", err
	}
	return digest, disk.Move(file.Name(), s.tarballPath(digest))
}

// fetchTarball writes a tarball to file. It tries the conventional URL first, which avoids fetching the
// registry's list of the package's versions.
func (s *Source) fetchTarball(ctx context.Context, p source.Package, file *os.File) error {
	registries, err := s.connect(ctx)
	if err != nil {
		return err
	}
	save := func(body io.Reader) error {
		if err := file.Truncate(0); err != nil {
			return err
		}
		_, err := io.Copy(io.NewOffsetWriter(file, 0), body)
		return err
	}
	request := fetch.Request{URL: registries.conventionalTarballURL(p.Name, p.Version), Limit: maxTarballSize}
	err = registries.client.Stream(ctx, request, save)
	// Only after a 4xx answer is the URL in the package's manifest tried.
	if status := fetch.Status(err); status < http.StatusBadRequest || status >= http.StatusInternalServerError {
		return registries.withAdvice(p.Name, err)
	}
	m, err := s.manifest(ctx, p.Name, p.Version)
	if err != nil {
		return err
	}
	// GitLab keeps tarballs outside the registry's path. Like npm, mcpm sends the registry's token there too.
	request.URL, request.FallbackLogin = m.Dist.Tarball, registries.baseURL(p.Name)
	return registries.withAdvice(p.Name, registries.client.Stream(ctx, request, save))
}
