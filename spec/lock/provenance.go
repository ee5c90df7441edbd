package lock

import "strings"

// ProvenanceState says whether the builder of a package has been verified.
type ProvenanceState string

// These are the states of provenance. A lock never holds Invalid, because such a pin is rejected.
const (
	// Verified means that a valid signature covers the locked bytes. It says who built them, not that they are safe.
	Verified ProvenanceState = "verified"
	// Absent means that the registry has no provenance that names a builder for the release.
	Absent ProvenanceState = "absent"
	// Unavailable means that the registry could not be asked or serves no provenance at all, or that no trusted root
	// knows the authority that signed.
	Unavailable ProvenanceState = "unavailable"
	// Invalid means that a signature failed verification.
	Invalid ProvenanceState = "invalid"
)

// Signer says who signed an image whose signatures do not prove who built it.
type Signer string

// These are the kinds of signer. mcpm trusts none of them.
const (
	// KeySigner is a plain key, which mcpm does not know and so cannot check.
	KeySigner Signer = "key"
	// OtherSigner is a person, a CI system that mcpm does not know, or a certificate that no log vouches for.
	OtherSigner Signer = "other"
	// UnknownAuthority is a Sigstore instance that mcpm does not trust, such as the one that GitHub runs for private
	// repositories.
	UnknownAuthority Signer = "unknown-authority"
)

// String describes the signature in a phrase that can follow "is".
func (s Signer) String() string {
	switch s {
	case KeySigner:
		return "signed with a key that mcpm does not check"
	case OtherSigner:
		return "signed in a way that proves no builder"
	case UnknownAuthority:
		return "signed under an authority that the trusted root does not list"
	}
	return "unsigned"
}

// Provenance records who built a pinned package.
type Provenance struct {
	State ProvenanceState `json:"state"`
	// Builder is the verified builder. While State is Unavailable, it is the last builder that was verified.
	Builder Builder `json:"builder,omitzero"`
	// Commit is the commit that the release was built from.
	Commit string `json:"commit,omitempty"`
	// Signer is set if an image is signed, but State is not Verified.
	Signer Signer `json:"signer,omitempty"`
}

// Builder holds the parts of a signer's identity that stay the same between releases.
type Builder struct {
	// Issuer is the identity provider that vouched for the build, such as GitHub Actions.
	Issuer string `json:"issuer"`
	// Repository is a URL. The two IDs distinguish a renamed repository from one whose name someone else has taken.
	// The oldest certificates have no IDs.
	Repository   string `json:"repository"`
	RepositoryID string `json:"repository_id,omitempty"`
	OwnerID      string `json:"owner_id,omitempty"`
	// Workflow is a path inside the repository.
	Workflow string `json:"workflow,omitempty"`
}

// RegistryEntry names a server's listing in an MCP registry, from which a pin was resolved.
type RegistryEntry struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// fields maps each key of a map in the lock to the Go field that holds its value.
type fields map[string]*string

func (e *RegistryEntry) fields() fields { return fields{"name": &e.Name, "version": &e.Version} }

func (p *Provenance) fields() fields {
	return fields{
		"state":         (*string)(&p.State),
		"issuer":        &p.Builder.Issuer,
		"repository":    &p.Builder.Repository,
		"repository_id": &p.Builder.RepositoryID,
		"owner_id":      &p.Builder.OwnerID,
		"workflow":      &p.Builder.Workflow,
		"commit":        &p.Commit,
		"signer":        (*string)(&p.Signer),
	}
}

// isConsistent reports whether the state, the builder and the signer are a combination that mcpm writes.
func (p Provenance) isConsistent() bool {
	switch p.Signer {
	case "":
		return p.State == Verified && p.Builder.Known() || p.State == Absent && p.Builder == Builder{} ||
			p.State == Unavailable
	case KeySigner, OtherSigner:
		return p.State == Absent && p.Builder == Builder{}
	case UnknownAuthority:
		return p.State == Unavailable
	}
	return false
}

// Known reports whether the builder is set.
func (b Builder) Known() bool { return b.Repository != "" }

// IsIn reports whether the builder is a workflow of the repository at a URL.
func (b Builder) IsIn(repository string) bool {
	return b.Known() && strings.EqualFold(b.Repository, repository)
}

// Same reports whether two releases come from the same builder. If both builders have IDs, the IDs are compared
// instead of the repository's name. A renamed repository then matches, and a name that someone else has taken does
// not. The oldest certificates have neither IDs nor a workflow.
func (b Builder) Same(other Builder) bool {
	if b.Issuer != other.Issuer || b.Workflow != other.Workflow && b.Workflow != "" && other.Workflow != "" {
		return false
	}
	if b.RepositoryID != "" && other.RepositoryID != "" {
		return b.RepositoryID == other.RepositoryID && b.OwnerID == other.OwnerID
	}
	return strings.EqualFold(b.Repository, other.Repository)
}

// String names the builder as in "github.com/acme/mail (release.yml)".
func (b Builder) String() string {
	name := strings.TrimPrefix(b.Repository, "https://")
	if b.Workflow == "" {
		return name
	}
	return name + " (" + strings.TrimPrefix(b.Workflow, ".github/workflows/") + ")"
}
