package guarding

// Flow is a server's flow block, which corrects the labels that mcpm infers for its tools. A list that is not nil
// replaces the inference for its label, so an empty one takes the label from every tool.
type Flow struct {
	Untrusted Patterns `json:"untrusted,omitzero"`
	Private   Patterns `json:"private,omitzero"`
	Sends     Patterns `json:"sends,omitzero"`
}

// IsZero reports whether the block corrects nothing.
func (f Flow) IsZero() bool { return f.Untrusted == nil && f.Private == nil && f.Sends == nil }
