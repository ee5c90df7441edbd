package lock

import "strings"

// ProvenanceState says whether the builder of a package has been verified.
type ProvenanceState string

// These are the states of provenance. A lock never holds Invalid, because such a pin is rejected.
const (
	// Verified means that a valid signature covers the locked bytes. It says who built them, not that they are safe.
	Verified ProvenanceState = "verified"
	// Absent means that the registry says that the release has no provenance.
	Absent ProvenanceState = "absent"
	// Unavailable means that the registry could not be asked, or serves no provenance at all.
	Unavailable ProvenanceState = "unavailable"
	// Invalid means that a signature failed verification.
	Invalid ProvenanceState = "invalid"
)

// Provenance records who built a pinned package.
type Provenance struct {
	State ProvenanceState `json:"state"`
	// Builder is the verified builder. While State is Unavailable, it is the last builder that was verified.
	Builder Builder `json:"builder,omitzero"`
	// Commit is the commit that the release was built from.
	Commit string `json:"commit,omitempty"`
}

// Builder holds the parts of a signer's identity that stay the same between releases.
type Builder struct {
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
	}
}

func (p Provenance) isConsistent() bool {
	return p.State == Verified && p.Builder.Known() || p.State == Absent && p.Builder == Builder{} ||
		p.State == Unavailable
}

// Known reports whether the builder is set.
func (b Builder) Known() bool { return b.Repository != "" }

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
