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

// Subjects returns the top package's tarball, under its package URL.
func (s *Source) Subjects(pin lock.Pin, _ lock.Files) ([]source.Subject, error) {
	name, err := pinnedName(pin)
	if err != nil {
		return nil, err
	}
	digest, ok := parseSHA512(pin.Digest)
	if !ok {
		return nil, badLock(lock.FileName, fmt.Errorf("%s has no sha512 digest", name))
	}
	packageURL := "pkg:npm/" + strings.Replace(name, "@", "%40", 1) + "@" + pin.Version
	return []source.Subject{{Names: []string{packageURL}, Algorithm: "sha512", Digest: digest}}, nil
}

// Bundles fetches the top package's provenance. It leaves out the registry's
// own attestation, which says only that the release was published.
func (s *Source) Bundles(ctx context.Context, pin lock.Pin, _ lock.Files) ([][]byte, error) {
	name, err := pinnedName(pin)
	if err != nil {
		return nil, err
	}
	bundles, err := s.bundles(ctx, name, pin.Version)
	return bundles, fetch.Unavailable(err)
}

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
	signs, err := r.signing.Get(r.base(name), func() (bool, error) { return r.hasKeys(ctx, name) })
	if err == nil && !signs {
		err = remedy.With(fmt.Errorf("the registry of %s serves no provenance for any package", name),
			"To learn who built it, lock through a registry that does")
	}
	return nil, err
}

// hasKeys tells a registry that would announce provenance from a mirror that drops it.
func (r *registry) hasKeys(ctx context.Context, name string) (bool, error) {
	data, err := r.document(ctx, r.base(name)+keysPath, maxKeysSize)
	if err != nil && fetch.Status(err) != http.StatusNotFound {
		return false, r.explain(name, err)
	}
	return len(as[struct {
		Keys []json.RawMessage `json:"keys"`
	}](data).Keys) > 0, nil
}

func (r *registry) provenance(ctx context.Context, name, announced string) ([][]byte, error) {
	const advice = "Try again, or lock through a registry that serves provenance"
	data, err := r.document(ctx, onRegistry(r.base(name), announced), maxAttestationsSize)
	if err != nil {
		return nil, remedy.With(fmt.Errorf("the provenance announced for %s cannot be had: %w", name, err), "%s", advice)
	}
	var bundles [][]byte
	for _, attestation := range as[attestations](data).List {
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

// onRegistry moves an announced address below base, so that a packument leads
// to no other host. A mirror may announce its own address or its upstream's.
// It returns "" if either address is malformed.
func onRegistry(base, announced string) string {
	from, fromErr := url.Parse(announced)
	to, toErr := url.Parse(base)
	if fromErr != nil || toErr != nil {
		return ""
	}
	location := strings.TrimPrefix(path.Clean("/"+from.EscapedPath()), to.EscapedPath())
	return base + strings.TrimPrefix(location, "/")
}
