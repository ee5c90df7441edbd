package oci

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

const (
	bundleMediaType = "application/vnd.dev.sigstore.bundle"
	maxReferrers    = 100
	maxBundles      = 32
)

// Bundles returns the Sigstore bundles that are attached to the locked digest,
// in the order of their own digests. Nothing that a publisher can attach makes
// them unavailable, which would pass for an outage: a signature in cosign's
// legacy format is no bundle, and attachments that cannot be read are an error.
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

func (s *session) bundles(ctx context.Context, subject string, known cache) ([][]byte, error) {
	digests, err := s.bundleDigests(ctx, subject, known)
	if err != nil {
		return nil, err
	}
	if len(digests) == 0 {
		return nil, nil
	}
	bundles := make([][]byte, len(digests))
	for i, digest := range digests {
		bundles[i], err = s.attachment(ctx, blobs, digest, known)
		if err != nil {
			return nil, err
		}
	}
	return bundles, nil
}

// bundleDigests judges by the media type of a layer, because registries differ
// in what they report as a referrer's artifact type.
func (s *session) bundleDigests(ctx context.Context, subject string, known cache) ([]string, error) {
	referrers, err := s.referrers(ctx, subject)
	if err != nil {
		return nil, s.unavailable(err)
	}
	var digests []string
	for _, referrer := range referrers[:min(len(referrers), maxReferrers)] {
		data, err := s.attachment(ctx, manifests, referrer.Digest.String(), known)
		if err != nil {
			return nil, err
		}
		// Anything can be attached to an image, and what is no manifest has no bundle.
		attached, _ := parseManifest(data)
		for _, layer := range attached.Layers {
			if strings.HasPrefix(string(layer.MediaType), bundleMediaType) {
				digests = append(digests, layer.Digest.String())
			}
		}
	}
	slices.Sort(digests)
	digests = slices.Compact(digests)
	if len(referrers) > maxReferrers || len(digests) > maxBundles {
		return nil, remedy.With(fmt.Errorf("%s has more attached to it than mcpm reads", s.name),
			"Ask its publisher to remove old attestations")
	}
	return digests, nil
}

// referrers asks the referrers API, or where there is none the tag that stands in for it.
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

func (s *session) attachment(ctx context.Context, from route, digest string, known cache) ([]byte, error) {
	data, err := s.content(ctx, from, digest, known)
	if errors.Is(err, errNotFound) {
		return nil, remedy.With(fmt.Errorf("the registry lists an attachment of %s that it does not have", s.name),
			"Try again later, or tell the image's publisher")
	}
	return data, err
}
