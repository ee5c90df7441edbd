package stack

// Tier says how much of the machine a confined server can read.
type Tier string

// The tiers.
const (
	// Standard can read the machine, except the places that hold secrets.
	Standard Tier = "standard"
	// Strict sees only its runtime, its own tree and its grants.
	Strict Tier = "strict"
)
