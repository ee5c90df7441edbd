package mcpb

import (
	"context"
	"crypto"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"mcpm/providers/disk"
	"mcpm/providers/fetch"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

const maxBundleSize = 256 << 20

// download returns what the address serves now, and keeps it in the cache. It requests each address only once in a run,
// and uses the ETag to avoid downloading an unchanged file.
func (s *Source) download(ctx context.Context, address string) ([]byte, error) {
	if digest, asked := s.served.Load(address); asked {
		if data, intact := s.cached(digest.(string)); intact {
			return data, nil
		}
	}
	client, err := s.client()
	if err != nil {
		return nil, err
	}
	data, err := client.Bytes(ctx, fetch.Request{URL: address, Limit: maxBundleSize, MaxAge: fetch.Revalidate})
	if _, isTooLarge := errors.AsType[*fetch.SizeError](err); isTooLarge {
		return nil, remedy.With(fmt.Errorf("%s is larger than %d MiB, the most that a bundle may be", address,
			maxBundleSize>>20), useAnotherSource)
	}
	if err != nil {
		return nil, err
	}
	digest := digestOf(data)
	s.served.Store(address, digest)
	if _, intact := s.cached(digest); intact {
		return data, nil
	}
	return data, disk.Write(s.archivePath(digest), data, disk.Private)
}

func (s *Source) archivePath(digest string) string {
	return filepath.Join(s.archiveDir, strings.TrimPrefix(digest, digestPrefix))
}

func (s *Source) cached(digest string) (_ []byte, intact bool) {
	data, err := os.ReadFile(s.archivePath(digest))
	return data, err == nil && digestOf(data) == digest
}

// load returns the pinned bundle, from the cache if that has an intact copy.
func (s *Source) load(ctx context.Context, pin lock.Pin) ([]byte, error) {
	if data, intact := s.cached(pin.Digest); intact {
		return data, nil
	}
	data, err := s.download(ctx, addressOf(pin))
	if err != nil {
		return nil, err
	}
	if got := digestOf(data); got != pin.Digest {
		return nil, &source.DigestError{Package: addressOf(pin), Locked: pin.Digest, Got: got}
	}
	return data, nil
}

// Archives returns the bundle's one file.
func (s *Source) Archives(pin lock.Pin, files lock.Files, _ []source.Platform) ([]source.Archive, error) {
	if _, err := Locked(lock.Pinned{Pin: pin, Files: files}); err != nil {
		return nil, err
	}
	return []source.Archive{{
		Name: addressOf(pin), Hash: crypto.SHA256, Sum: strings.TrimPrefix(pin.Digest, digestPrefix),
		Limit: maxBundleSize, Path: s.archivePath(pin.Digest),
		Fetch: func(ctx context.Context) error {
			_, err := s.load(ctx, pin)
			return err
		},
	}}, nil
}

// PackageStatuses reports whether the address still serves the pinned file, and whether the locked manifest matches the
// one in that file.
func (s *Source) PackageStatuses(ctx context.Context, pin lock.Pin, files lock.Files) ([]source.PackageStatus, error) {
	manifest, err := Locked(lock.Pinned{Pin: pin, Files: files})
	if err != nil {
		return nil, err
	}
	status := source.PackageStatus{Name: manifest.Name, Version: pin.Version, Description: manifest.texts()}
	data, err := s.download(ctx, addressOf(pin))
	switch code := fetch.Status(err); {
	case code == http.StatusNotFound, code == http.StatusGone:
		status.Gone = true
	case err != nil:
		return nil, err
	case digestOf(data) != pin.Digest:
		status.Mismatch = &source.DigestError{Package: addressOf(pin), Locked: pin.Digest, Got: digestOf(data)}
	case checkManifest(data, files) != nil:
		status.Differs = "another manifest"
	}
	return []source.PackageStatus{status}, nil
}

// Ecosystem returns "", because OSV does not list bundles.
func (*Source) Ecosystem() string { return "" }

// Private treats every bundle as private, because mcpm asks no public service about them.
func (*Source) Private(_ context.Context, packages []source.Package) ([]source.Package, error) {
	return packages, nil
}

// Subjects returns nothing, because a bundle has no provenance.
func (*Source) Subjects(lock.Pin, lock.Files) ([]source.Subject, error) { return nil, nil }

// SigstoreBundles returns nothing, because an .mcpb file has no provenance.
func (*Source) SigstoreBundles(context.Context, lock.Pin, lock.Files) ([][]byte, error) {
	return nil, nil
}
