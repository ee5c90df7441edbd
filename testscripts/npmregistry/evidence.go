package npmregistry

import (
	"crypto/sha512"
	"encoding/json"
	"strings"
)

const (
	keysPath         = "/-/npm/v1/keys"
	attestationsPath = "/-/npm/v1/attestations/"

	provenancePredicate = "https://slsa.dev/provenance/v1"
	publishPredicate    = "https://github.com/npm/attestation/tree/main/specs/publish/v0.1"
)

// announcement is the part of a package's metadata (its "packument") that points to a release's attestations.
type announcement struct {
	URL        string `json:"url"`
	Provenance struct {
		PredicateType string `json:"predicateType"`
	} `json:"provenance"`
}

type attestation struct {
	PredicateType string          `json:"predicateType"`
	Bundle        json.RawMessage `json:"bundle"`
}

// Attest adds a Sigstore bundle to a published version as its provenance.
// Publishing that version again drops it.
func (r *Registry) Attest(name, version string, bundle []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	release := r.packages[name].releases[version]
	release.provenance = append(release.provenance, attestation{provenancePredicate, bundle})
}

// Digest returns the sha512 of the tarball that is served for a version.
func (r *Registry) Digest(name, version string) []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	digest := sha512.Sum512(r.tarballs[r.tarballPath(name, version)])
	return digest[:]
}

// Deprecate marks a published version with the publisher's message.
func (r *Registry) Deprecate(name, version, message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.packages[name].releases[version].manifest["deprecated"], _ = json.Marshal(message) // Strings always encode.
}

// Unpublish removes a version. It also removes the package if no other version is left.
func (r *Registry) Unpublish(name, version string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.tarballs, r.tarballPath(name, version))
	delete(r.packages[name].releases, version)
	if len(r.packages[name].releases) == 0 {
		delete(r.packages, name)
	}
}

// SetMirror makes the registry behave like a mirror, which has no keys or attestations.
func (r *Registry) SetMirror(mirror bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.mirror = mirror
}

// SetDown starts or ends an outage, in which every answer is 503 and tells the client to retry at once.
func (r *Registry) SetDown(down bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.down = down
}

// announce returns the pointer to a release's attestations, or nil if it has none to serve. base is the registry's URL.
func (r *Registry) announce(name, version, base string) *announcement {
	if r.mirror || len(r.packages[name].releases[version].provenance) == 0 {
		return nil
	}
	announced := &announcement{URL: base + attestationsPath + strings.Replace(name, "/", "%2f", 1) + "@" + version}
	announced.Provenance.PredicateType = provenancePredicate
	return announced
}

// attestations returns the provenance of "name@version", after a placeholder for the registry's own publish
// statement. It returns nil if there is no provenance.
func (r *Registry) attestations(id string) []attestation {
	at := strings.LastIndex(id, "@")
	if at < 0 || r.packages[id[:at]] == nil {
		return nil
	}
	release := r.packages[id[:at]].releases[id[at+1:]]
	if release == nil || len(release.provenance) == 0 {
		return nil
	}
	return append([]attestation{{publishPredicate, json.RawMessage("{}")}}, release.provenance...)
}
