package oci

import (
	"context"
	"errors"
	"fmt"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"mcpm/spec/lock"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
)

const (
	bundleMediaType = "application/vnd.dev.sigstore.bundle"
	maxReferrers    = 100
	maxBundles      = 32
)

// Bundles returns the Sigstore bundles attached to the locked digest, sorted by their own digests. It ignores a
// signature in cosign's legacy format. A missing or unreadable attachment is an ordinary error, not
// [source.ErrUnavailable], so that a publisher cannot fake an outage.
func (s *Source) Bundles(ctx context.Context, pin lock.Pin, files lock.Files) ([][]byte, error) {
	pinned, err := parseLocked(pin, files)
	if err != nil {
		return nil, err
	}
	registry, err := s.open(ctx, pinned.repository)
	if err != nil {
		return nil, err
	}
	return registry.bundles(ctx, pinned.digest, s.cache)
}

func (s *session) bundles(ctx context.Context, subject string, cached cache) ([][]byte, error) {
	digests, err := s.bundleDigests(ctx, subject, cached)
	if err != nil {
		return nil, err
	}
	if len(digests) == 0 {
		return nil, nil
	}
	bundles := make([][]byte, len(digests))
	for i, digest := range digests {
		bundles[i], err = s.attachment(ctx, blobsRoute, digest, cached)
		if err != nil {
			return nil, err
		}
	}
	return bundles, nil
}

// bundleDigests returns the digests of the bundles attached to subject. It recognises a bundle by the layer's media
// type, because registries report artifact types inconsistently.
func (s *session) bundleDigests(ctx context.Context, subject string, cached cache) ([]string, error) {
	referrers, err := s.referrers(ctx, subject)
	if err != nil {
		return nil, s.unavailableError(err)
	}
	var digests []string
	for _, referrer := range referrers[:min(len(referrers), maxReferrers)] {
		data, err := s.attachment(ctx, manifestsRoute, referrer.Digest.String(), cached)
		if err != nil {
			return nil, err
		}
		// Anything can be attached to an image. An attachment that is not a manifest has no layers, and is skipped.
		attached, _ := parseManifest(data)
		for _, layer := range attached.Layers {
			if strings.HasPrefix(string(layer.MediaType), bundleMediaType) {
				digests = append(digests, layer.Digest.String())
			}
		}
	}
	digests = sorted.Union(digests)
	if len(referrers) > maxReferrers || len(digests) > maxBundles {
		return nil, remedy.With(fmt.Errorf("%s has more attached to it than mcpm reads", s.name),
			"Ask its publisher to remove old attestations")
	}
	return digests, nil
}

// referrers lists the manifests that refer to subject, through the referrers API or its fallback tag.
func (s *session) referrers(ctx context.Context, subject string) ([]v1.Descriptor, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	index, err := remote.Referrers(s.repository.Digest(subject), s.options(ctx)...)
	if err != nil {
		return nil, err
	}
	listed, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	return listed.Manifests, nil
}

func (s *session) attachment(ctx context.Context, kind route, digest string, cached cache) ([]byte, error) {
	data, err := s.fetchByDigest(ctx, kind, digest, cached)
	if errors.Is(err, errNotFound) {
		return nil, remedy.With(fmt.Errorf("the registry lists an attachment of %s that it does not have", s.name),
			"Try again later, or tell the image's publisher")
	}
	return data, err
}
