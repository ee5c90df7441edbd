package npm

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	"mcpm/providers/fetch"
	"mcpm/providers/npm/lenient"
	"mcpm/providers/npm/pkgspec"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

const (
	keysPath            = "-/npm/v1/keys"
	maxKeysSize         = 1 << 20
	maxAttestationsSize = 8 << 20
	provenancePrefix    = "https://slsa.dev/provenance/"
)

// Subjects returns the file that provenance must cover: the tarball of the server's own package, named by its package
// URL.
func (s *Source) Subjects(pin lock.Pin, _ lock.Files) ([]source.Subject, error) {
	name, err := pinnedName(pin)
	if err != nil {
		return nil, err
	}
	digest, ok := pkgspec.ParseSHA512(pin.Digest)
	if !ok {
		return nil, invalidLockError(lock.FileName, fmt.Errorf("%s has no sha512 digest", name))
	}
	packageURL := "pkg:npm/" + strings.Replace(name, "@", "%40", 1) + "@" + pin.Version
	return []source.Subject{{Names: []string{packageURL}, Algorithm: "sha512", Digest: digest}}, nil
}

// SigstoreBundles fetches the provenance of the server's own package, as Sigstore bundles. It omits the registry's
// publish attestation, which says nothing about who built the release.
func (s *Source) SigstoreBundles(ctx context.Context, pin lock.Pin, _ lock.Files) ([][]byte, error) {
	name, err := pinnedName(pin)
	if err != nil {
		return nil, err
	}
	bundles, err := s.bundles(ctx, name, pin.Version)
	return bundles, fetch.Unavailable(err)
}

// bundles returns the Sigstore bundles with a release's provenance. If the release has none, that is an error only if
// its registry serves provenance for no package at all.
func (s *Source) bundles(ctx context.Context, name, version string) ([][]byte, error) {
	r, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	m, err := s.manifest(ctx, name, version)
	if err != nil {
		return nil, err
	}
	if m.Dist.Attestations.URL != "" {
		return r.provenance(ctx, name, m.Dist.Attestations.URL)
	}
	hasKeys, err := r.hasSigningKeys.Get(r.baseURL(name), func() (bool, error) { return r.hasKeys(ctx, name) })
	if err == nil && !hasKeys {
		err = remedy.With(fmt.Errorf("the registry of %s serves no provenance for any package", name),
			"To learn who built it, lock through a registry that does")
	}
	return nil, err
}

// hasKeys reports whether the registry of the named package serves signing keys. A registry without them is a
// mirror that drops provenance.
func (r *registry) hasKeys(ctx context.Context, name string) (bool, error) {
	data, err := r.fetchJSON(ctx, r.baseURL(name)+keysPath, maxKeysSize)
	if err != nil && fetch.Status(err) != http.StatusNotFound {
		return false, r.withAdvice(name, err)
	}
	return len(lenient.DecodeOrZero[struct {
		Keys []json.RawMessage `json:"keys"`
	}](data).Keys) > 0, nil
}

// provenance fetches the attestations at the URL that the package's manifest announces, and returns the provenance
// bundles among them.
func (r *registry) provenance(ctx context.Context, name, announced string) ([][]byte, error) {
	const advice = "Try again, or lock through a registry that serves provenance"
	data, err := r.fetchJSON(ctx, rebaseOnRegistry(r.baseURL(name), announced), maxAttestationsSize)
	if err != nil {
		return nil, remedy.With(fmt.Errorf("the provenance announced for %s cannot be fetched: %w", name, err),
			"%s", advice)
	}
	var bundles [][]byte
	for _, attestation := range lenient.DecodeOrZero[attestations](data).List {
		if strings.HasPrefix(attestation.PredicateType, provenancePrefix) {
			bundles = append(bundles, attestation.Bundle)
		}
	}
	if len(bundles) == 0 {
		return nil, remedy.With(fmt.Errorf("the registry announces provenance for %s, but its answer holds none", name),
			"%s", advice)
	}
	return bundles, nil
}

// attestations is a registry's list of the statements about one release.
type attestations struct {
	List []struct {
		PredicateType string          `json:"predicateType"`
		Bundle        json.RawMessage `json:"bundle"`
	} `json:"attestations"`
}

// rebaseOnRegistry rewrites an announced URL to lie under base, so that the registry's metadata cannot send mcpm to
// another host. A mirror may announce its own URL or its upstream's. The result is "" if either URL is malformed.
func rebaseOnRegistry(base, announced string) string {
	announcedURL, announcedErr := url.Parse(announced)
	baseURL, baseErr := url.Parse(base)
	if announcedErr != nil || baseErr != nil {
		return ""
	}
	location := strings.TrimPrefix(path.Clean("/"+announcedURL.EscapedPath()), baseURL.EscapedPath())
	return base + strings.TrimPrefix(location, "/")
}
