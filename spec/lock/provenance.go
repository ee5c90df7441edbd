package lock

// ProvenanceState says what is known of who built a package.
type ProvenanceState string

// The states of provenance. A lock never holds Invalid, which refuses the pin.
const (
	// Verified is a valid signature over the locked bytes. It says who built them, not that they are safe.
	Verified ProvenanceState = "verified"
	// Absent is a registry's word that the release has no provenance.
	Absent ProvenanceState = "absent"
	// Unavailable is a registry that could not be asked, or that serves no provenance at all.
	Unavailable ProvenanceState = "unavailable"
	// Invalid is a signature that does not hold.
	Invalid ProvenanceState = "invalid"
)

// Provenance is what a pin knows of its builder.
type Provenance struct {
	State ProvenanceState `json:"state"`
	// Builder is the verified one; while State is Unavailable, the last that was.
	Builder Builder `json:"builder,omitzero"`
	// Commit is the one that the release was built from.
	Commit string `json:"commit,omitempty"`
}

// Builder is the identity in a signing certificate that stays the same from release to release.
type Builder struct {
	Issuer string `json:"issuer"`
	// Repository is a URL. Its ids tell a rename from a name that someone else
	// has taken; the oldest certificates have none.
	Repository   string `json:"repository"`
	RepositoryID string `json:"repository_id,omitempty"`
	OwnerID      string `json:"owner_id,omitempty"`
	// Workflow is a path inside the repository.
	Workflow string `json:"workflow,omitempty"`
}

// Claim names the entry of an MCP registry that led to a pin.
type Claim struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}
