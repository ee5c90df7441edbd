package guarding

// Flow is a server's flow block, which lists the tools that return untrusted text, return private data or send data
// out. mcpm infers each list that is nil. An empty list means that no tool does so.
type Flow struct {
	Untrusted Patterns `json:"untrusted,omitzero"`
	Private   Patterns `json:"private,omitzero"`
	Sends     Patterns `json:"sends,omitzero"`
}

// IsZero reports whether the block sets none of the lists.
func (f Flow) IsZero() bool { return f.Untrusted == nil && f.Private == nil && f.Sends == nil }
