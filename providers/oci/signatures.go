package oci

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"mcpm/providers/source"
	"mcpm/providers/variables"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

const (
	bundleMediaType = "application/vnd.dev.sigstore.bundle"
	// maxAttachments limits what is read from one list. A workflow that signs every tag of every nightly build can
	// attach hundreds of signatures to one digest, so a longer list is cut short instead of refused.
	maxAttachments = 100
)

// notationLayers are the types of the signatures that the Notary Project's tools attach.
var notationLayers = []string{"application/jose+json", "application/cose"}

// SigstoreBundles returns the signatures, such as Sigstore bundles, that are attached to the locked digest. A missing
// or unreadable attachment is an ordinary error, not [source.ErrUnavailable], so that a publisher cannot fake an
// outage.
func (s *Source) SigstoreBundles(ctx context.Context, pin lock.Pin, files lock.Files) ([][]byte, error) {
	pinned, err := parseLocked(pin, files)
	if err != nil {
		return nil, err
	}
	return s.signatures(ctx, pinned.repository, pinned.digest)
}

// signatures searches each repository that may hold a signature of the digest. Some registries answer with an error
// when they have none, so an error is returned only if no other repository has a signature.
func (s *Source) signatures(ctx context.Context, repository, digest string) (signatures [][]byte, err error) {
	var outage error
	for _, candidate := range signatureRepositories(repository, variables.First(s.environ, "COSIGN_REPOSITORY")) {
		registry, err := s.open(ctx, candidate)
		var layers []v1.Descriptor
		if err == nil {
			layers, err = registry.attachedLayers(ctx, digest, s.cache)
		}
		if err != nil && !errors.Is(err, source.ErrUnavailable) {
			return nil, err
		}
		outage = cmp.Or(outage, err)
		for _, layer := range layers {
			signature, err := registry.signatureIn(ctx, layer, s.cache)
			if err != nil {
				return nil, err
			}
			if signature != nil {
				signatures = append(signatures, signature)
			}
		}
	}
	if signatures == nil {
		return nil, outage
	}
	return signatures, nil
}

// signatureRepositories returns the repositories that may hold the signatures of an image: its own, the one that the
// user has configured for cosign, and the one in which Docker signs the images of its MCP catalog.
func signatureRepositories(repository, configured string) []string {
	candidates := []string{repository}
	if configured != "" && configured != repository {
		candidates = append(candidates, configured)
	}
	parsed, err := name.NewRepository(repository)
	if err == nil && parsed.RegistryStr() == name.DefaultRegistry && strings.HasPrefix(parsed.RepositoryStr(), "mcp/") {
		candidates = append(candidates, name.DefaultRegistry+"/mcp/signatures")
	}
	return candidates
}

// attachedLayers returns the layers of the manifests that refer to subject, and of those under the tags that cosign
// used before version 3. After an error, it still returns the layers that it could list.
func (s *session) attachedLayers(ctx context.Context, subject string, cached cache) ([]v1.Descriptor, error) {
	var layers []v1.Descriptor
	addLayers := func(data []byte) {
		// Anything can be attached to an image. An attachment that is not a manifest has no layers, and is skipped.
		attached, _ := parseManifest(data)
		layers = append(layers, attached.Layers[:min(len(attached.Layers), maxAttachments)]...)
	}
	var failure error
	for _, suffix := range []string{".sig", ".att"} {
		data, err := s.fetchUnverified(ctx, manifestsRoute, strings.Replace(subject, ":", "-", 1)+suffix)
		if !errors.Is(err, errNotFound) {
			failure = cmp.Or(failure, err)
		}
		addLayers(data)
	}
	referrers, err := s.referrers(ctx, subject)
	if err != nil {
		return layers, s.unavailableError(err)
	}
	for _, referrer := range referrers[:min(len(referrers), maxAttachments)] {
		data, err := s.attachment(ctx, manifestsRoute, referrer.Digest.String(), cached)
		if err != nil {
			return layers, err
		}
		addLayers(data)
	}
	// The total is limited too, because each layer may have to be fetched.
	return layers[:min(len(layers), 3*maxAttachments)], failure
}

// signatureIn returns the signature in a layer, or nil if the layer is something else. It decides by the layer's media
// type, because registries report artifact types inconsistently.
func (s *session) signatureIn(ctx context.Context, layer v1.Descriptor, cached cache) ([]byte, error) {
	signature := source.SignatureLayer{LayerType: string(layer.MediaType), Annotations: layer.Annotations}
	// Of cosign's envelopes, only those with provenance are fetched. The others hold bills of materials and scans, which
	// are large and name no builder.
	isProvenance := signature.LayerType == source.EnvelopeLayer &&
		strings.HasPrefix(layer.Annotations["predicateType"], "https://slsa.dev/provenance/")
	switch {
	case strings.HasPrefix(signature.LayerType, bundleMediaType):
		return s.attachment(ctx, blobsRoute, layer.Digest.String(), cached)
	case signature.LayerType == source.SimpleSigningLayer, isProvenance:
		content, err := s.attachment(ctx, blobsRoute, layer.Digest.String(), cached)
		if err != nil {
			return nil, err
		}
		signature.Content = content
	case !slices.Contains(notationLayers, signature.LayerType):
		return nil, nil
	}
	return json.Marshal(signature)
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

// attachment fetches a part that the registry has listed as attached to an image.
func (s *session) attachment(ctx context.Context, kind route, digest string, cached cache) ([]byte, error) {
	data, err := s.fetchByDigest(ctx, kind, digest, cached)
	if errors.Is(err, errNotFound) {
		return nil, remedy.With(fmt.Errorf("the registry lists an attachment of %s that it does not have", s.name),
			"Try again later, or tell the image's publisher")
	}
	return data, err
}
