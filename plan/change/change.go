// Package change holds the result of planning: the changes that a reviewer reads, and the installs and file edits
// that carry them out. It knows no kind of resource.
package change

import (
	"slices"

	"mcpm/guard/pins"
	"mcpm/providers/source"
	"mcpm/spec/addr"
)

// Action is what happens to a resource.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
	// Adopt replaces an entry that mcpm did not write, and saves that entry so that it can be put back.
	Adopt Action = "adopt"
)

// Reason explains a change where its two sides do not.
type Reason string

// The reasons.
const (
	// Drift means that the resource was changed or removed outside mcpm.
	Drift Reason = "drift"
	// Restores means that a deletion puts an adopted entry back.
	Restores Reason = "restores-adopted"
	// DropsByteOrderMark means that a file loses its byte order mark.
	DropsByteOrderMark Reason = "drops-byte-order-mark"
	// NotLocked means that the pin is not in the lock yet.
	NotLocked Reason = "not-locked"
	// Unpins means that the pin leaves the lock.
	Unpins Reason = "unpins"
	// NotCaptured means that the server has yet to be asked for its tools.
	NotCaptured Reason = "not-captured"
	// NewlyCaptured means that the captured tools are not in the lock yet.
	NewlyCaptured Reason = "newly-captured"
	// Remade means that the old dependency tree was damaged in the lock, so its packages cannot be compared.
	Remade Reason = "remade"
	// NeverApplied means that the deleted resource was only in the lock.
	NeverApplied Reason = "never-applied"
	// NotInstalled means that applied files are missing from the store.
	NotInstalled Reason = "not-installed"
	// Altered means that applied files were changed in the store.
	Altered Reason = "store-altered"
)

// Change is what happens to one resource. Before is nil for a creation, and After is nil for a deletion.
type Change struct {
	Address addr.Address `json:"address"`
	Action  Action       `json:"action"`
	Before  Object       `json:"before"`
	After   Object       `json:"after"`
	Reasons []Reason     `json:"reasons,omitempty"`
	// Wider lists what servers can do after the change that they could not do before.
	Wider    []string     `json:"wider,omitempty"`
	Packages *PackageDiff `json:"packages,omitempty"`
	Trust    *TrustDiff   `json:"trust,omitempty"`
	Tools    *ToolsDiff   `json:"tools,omitempty"`
}

// TrustDiff is how a server's trust score changes. Before is nil if there is no earlier score.
type TrustDiff struct {
	Before *int `json:"before"`
	After  int  `json:"after"`
}

// PackageDiff is how a server's dependency tree changes.
type PackageDiff struct {
	Total int `json:"total"`
	// Compared is false if there is no earlier tree. Added then holds only the packages that have an install script.
	Compared bool             `json:"compared"`
	Added    []source.Package `json:"added,omitempty"`
	Removed  []source.Package `json:"removed,omitempty"`
}

// ToolsDiff is how the tool definitions of a server change.
type ToolsDiff struct {
	Total int `json:"total"`
	// Tokens estimates how much of a model's context the definitions take.
	Tokens  int               `json:"estimated_tokens"`
	Changes []pins.Difference `json:"changes"`
}

// WithAction returns the change with the action that follows from its two sides. An adoption stays one.
func (c Change) WithAction() Change {
	switch {
	case c.Action == Adopt:
	case c.Before == nil:
		c.Action = Create
	case c.After == nil:
		c.Action = Delete
	default:
		c.Action = Update
	}
	return c
}

// File returns the path of the file that holds the changed resource, or "" if the resource is not in a file.
func (c Change) File() string {
	for _, side := range []Object{c.After, c.Before} {
		if object, ok := side.(InFile); ok {
			return object.FilePath()
		}
	}
	return ""
}

// Members returns the resources that the changed group had before the change or has after it.
func (c Change) Members() []addr.Address {
	var members []addr.Address
	for _, side := range []Object{c.Before, c.After} {
		if group, ok := side.(Group); ok {
			members = append(members, group.Members()...)
		}
	}
	return members
}

// Reverse returns the change that undoes c on this machine. It returns false if c touched only the lock or the store,
// which a rollback leaves alone.
func (c Change) Reverse() (Change, bool) {
	back := Change{Address: c.Address, Before: c.After, After: c.Before}
	switch {
	case c.Action == Adopt:
		back.After, back.Reasons = nil, []Reason{Restores}
	case slices.Contains(c.Reasons, Restores):
		back.Action = Adopt
	}
	if trees := c.Packages; trees != nil && trees.Compared {
		total := trees.Total - len(trees.Added) + len(trees.Removed)
		back.Packages = &PackageDiff{Total: total, Compared: true, Added: trees.Removed, Removed: trees.Added}
	}
	// Two different entries in a file can look equal once their values are masked.
	differs := c.File() != "" || !EqualJSON(c.Before, c.After)
	return back.WithAction(), differs && !slices.Contains(c.Reasons, NeverApplied)
}
