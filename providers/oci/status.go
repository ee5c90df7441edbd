package oci

import (
	"context"
	"encoding/hex"
	"errors"
	"strings"

	"mcpm/providers/source"
	"mcpm/spec/lock"
)

const (
	serverNameLabel  = "io.modelcontextprotocol.server.name"
	descriptionLabel = "org.opencontainers.image.description"
)

// Ecosystem returns "", because OSV does not list images.
func (s *Source) Ecosystem() string { return "" }

// Private treats every image as private, because mcpm asks no public service about images.
func (s *Source) Private(_ context.Context, packages []source.Package) ([]source.Package, error) {
	return packages, nil
}

// PackageStatuses reports whether the registry still serves the locked digest, and whether a release tag has moved.
func (s *Source) PackageStatuses(ctx context.Context, pin lock.Pin, files lock.Files) ([]source.PackageStatus, error) {
	pinned, err := parseLocked(pin, files)
	if err != nil {
		return nil, err
	}
	registry, err := s.open(ctx, pinned.repository)
	if err != nil {
		return nil, err
	}
	status := source.PackageStatus{Name: pinned.repository, Version: pin.Version}
	status.Mismatch, err = registry.checkTagMoved(ctx, pinned)
	if err != nil {
		return nil, err
	}
	described, err := registry.verifyLock(ctx, pinned, files, s.cache)
	switch mismatch, isMismatch := errors.AsType[*source.DigestError](err); {
	case isMismatch:
		status.Mismatch = mismatch
	case errors.Is(err, errNotFound):
		status.Gone = status.Mismatch == nil
	case err != nil:
		return nil, err
	default:
		status.ServerName, status.Description = described.label(serverNameLabel), described.label(descriptionLabel)
	}
	return []source.PackageStatus{status}, nil
}

// checkTagMoved returns the mismatch if a release tag now points to another digest. A removed tag is not a
// mismatch, because images are pulled by digest.
func (s *session) checkTagMoved(ctx context.Context, p pinnedImage) (*source.DigestError, error) {
	if !p.isRelease() {
		return nil, nil
	}
	data, err := s.fetchUnverified(ctx, manifestsRoute, p.tag)
	switch {
	case errors.Is(err, errNotFound), err == nil && digestOf(data) == p.digest:
		return nil, nil
	case err != nil:
		return nil, err
	}
	return &source.DigestError{Package: s.name + ":" + p.tag, Locked: p.digest, Got: digestOf(data)}, nil
}

// Subjects returns the file that provenance must cover, which is the locked manifest.
func (s *Source) Subjects(pin lock.Pin, files lock.Files) ([]source.Subject, error) {
	pinned, err := parseLocked(pin, files)
	if err != nil {
		return nil, err
	}
	digest, err := hex.DecodeString(strings.TrimPrefix(pinned.digest, digestPrefix))
	return []source.Subject{{Algorithm: "sha256", Digest: digest, IsImage: true}}, err
}
