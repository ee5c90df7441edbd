package oci

import (
	"context"
	"crypto"
	"errors"
	"fmt"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"mcpm/providers/source"
	"mcpm/spec/lock"
)

// Archives lists the manifest and configuration of every build (the image for one platform), which are needed to verify
// the lock, and the layers of the builds that the given platforms run.
func (s *Source) Archives(pin lock.Pin, files lock.Files, platforms []source.Platform) ([]source.Archive, error) {
	pinned, err := parseLocked(pin, files)
	if err != nil {
		return nil, err
	}
	locked, err := parseImage(files[imageFileName])
	if err != nil {
		return nil, err
	}
	var archives []source.Archive
	for _, b := range locked.Builds {
		isNeeded := slices.ContainsFunc(platforms, func(platform source.Platform) bool {
			chosen, _ := locked.buildFor(platform.Arch, fallbackArch)
			return chosen.Digest == b.Digest
		})
		if b.Digest == pinned.digest { // There is no index, so the lock holds the build's own manifest.
			return s.partsOf(pinned, []byte(locked.Manifest), isNeeded)
		}
		if !isDigest(b.Digest) {
			return nil, invalidLockError(imageFileName, errors.New("it has a build without a SHA-256 digest"))
		}
		archive := s.documentArchive(pinned, manifestsRoute, b.Digest)
		archive.Parts = func() ([]source.Archive, error) {
			data, found := s.cache.load(b.Digest)
			if !found {
				return nil, errNotCached
			}
			return s.partsOf(pinned, data, isNeeded)
		}
		archives = append(archives, archive)
	}
	return archives, nil
}

// partsOf returns the archives for a build's configuration and, if withLayers is true, for its layers.
func (s *Source) partsOf(p pinnedImage, buildManifest []byte, withLayers bool) ([]source.Archive, error) {
	m, err := parseManifest(buildManifest)
	if err == nil && (m.Config == nil || !isDigest(m.Config.Digest.String())) {
		err = errors.New("it is not a container image")
	}
	if err == nil && withLayers {
		err = checkLayers(m.Layers)
	}
	if err != nil {
		return nil, cacheOnlySession(p.repository).unusableError(err)
	}
	parts := []source.Archive{s.documentArchive(p, blobsRoute, m.Config.Digest.String())}
	if !withLayers {
		return parts, nil
	}
	for _, layer := range m.Layers {
		parts = append(parts, s.archive(p, layer.Digest.String(), layer.Size,
			func(ctx context.Context, registry *session) error {
				_, err := registry.fetchLayers(ctx, []v1.Descriptor{layer}, s.cache)
				return err
			}))
	}
	return parts, nil
}

// documentArchive returns the archive for a manifest or a configuration.
func (s *Source) documentArchive(p pinnedImage, kind route, digest string) source.Archive {
	return s.archive(p, digest, maxResponseSize, func(ctx context.Context, registry *session) error {
		_, err := registry.fetchByDigest(ctx, kind, digest, s.cache)
		return err
	})
}

// archive describes one part of an image, of at most limit bytes. fetch puts that part in the cache.
func (s *Source) archive(
	p pinnedImage, digest string, limit int64, fetch func(context.Context, *session) error,
) source.Archive {
	sum := strings.TrimPrefix(digest, digestPrefix)
	return source.Archive{
		Name: fmt.Sprintf("part %.*s of %s", shortDigestLength, sum, p.repository), Hash: crypto.SHA256, Sum: sum,
		Limit: limit, Path: s.cache.path(digest),
		Fetch: func(ctx context.Context) error {
			return s.cacheFirst(ctx, p, func(registry *session) error { return fetch(ctx, registry) })
		},
	}
}
