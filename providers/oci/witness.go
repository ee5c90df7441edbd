package oci

import (
	"context"
	"encoding/hex"
	"errors"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"

	"mcpm/providers/source"
	"mcpm/spec/lock"
)

const (
	serverNameLabel  = "io.modelcontextprotocol.server.name"
	descriptionLabel = "org.opencontainers.image.description"
)

// Ecosystem is empty, since OSV does not list images.
func (s *Source) Ecosystem() string { return "" }

// Private returns every image, since no public service is asked about any.
func (s *Source) Private(_ context.Context, packages []source.Package) ([]source.Package, error) {
	return packages, nil
}

// Listings says whether the registry still serves the locked digest, and still
// under its tag if that is one that should not move.
func (s *Source) Listings(ctx context.Context, pin lock.Pin, files lock.Files) ([]source.Listing, error) {
	pinned, err := parseLocked(pin, files)
	if err != nil {
		return nil, err
	}
	registry, err := s.open(ctx, pinned.repository)
	if err != nil {
		return nil, err
	}
	listing := source.Listing{Name: pinned.repository, Version: pin.Version}
	listing.Mismatch, err = registry.movedRelease(ctx, pinned)
	if err != nil {
		return nil, err
	}
	described, err := registry.confirm(ctx, pinned, files, s.cache)
	switch mismatch, isMismatch := errors.AsType[*source.DigestError](err); {
	case isMismatch:
		listing.Mismatch = mismatch
	case errors.Is(err, errNotFound):
		listing.Gone = listing.Mismatch == nil
	case err != nil:
		return nil, err
	default:
		listing.ServerName, listing.Description = described.label(serverNameLabel), described.label(descriptionLabel)
	}
	return []source.Listing{listing}, nil
}

// movedRelease returns nil for a tag that was removed, since the digest is what is pulled.
func (s *session) movedRelease(ctx context.Context, p pinned) (*source.DigestError, error) {
	if !p.isRelease() {
		return nil, nil
	}
	data, err := s.get(ctx, manifests, p.tag)
	switch {
	case errors.Is(err, errNotFound), err == nil && digestOf(data) == p.digest:
		return nil, nil
	case err != nil:
		return nil, err
	}
	return &source.DigestError{Package: s.name + ":" + p.tag, Locked: p.digest, Got: digestOf(data)}, nil
}

// Subjects returns the locked manifest, under each spelling of its repository's name.
func (s *Source) Subjects(pin lock.Pin, files lock.Files) ([]source.Subject, error) {
	pinned, err := parseLocked(pin, files)
	if err != nil {
		return nil, err
	}
	repository, err := name.NewRepository(pinned.repository)
	if err != nil {
		return nil, badLock(lock.FileName, err)
	}
	names := []string{pinned.repository, repository.Name()}
	if repository.RegistryStr() == name.DefaultRegistry {
		// Docker's own registry goes by a shorter name too, and by none.
		names = append(names, strings.TrimPrefix(repository.Name(), "index."), repository.RepositoryStr())
	}
	slices.Sort(names)
	digest, err := hex.DecodeString(strings.TrimPrefix(pinned.digest, digestPrefix))
	return []source.Subject{{Names: slices.Compact(names), Algorithm: "sha256", Digest: digest}}, err
}
