// Package change holds the result of planning: the changes that a reviewer reads, and the installs and file edits
// that carry them out. It depends on no particular kind of resource.
package change

import (
	"slices"

	"mcpm/guard/pins"
	"mcpm/providers/source"
	"mcpm/spec/addr"
)

// Action says whether a change creates, updates, deletes or adopts its resource.
type Action string

// These are the actions.
const (
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
	// Adopt replaces an entry that mcpm did not write, and saves that entry so that it can be put back.
	Adopt Action = "adopt"
)

// Reason gives a cause of a change that cannot be seen by comparing Before with After.
type Reason string

// These are the reasons.
const (
	// Drift means that the resource was changed or removed outside mcpm.
	Drift Reason = "drift"
	// RestoresAdopted means that a deletion restores the entry that mcpm had adopted.
	RestoresAdopted Reason = "restores-adopted"
	// DropsByteOrderMark means that a file loses its byte order mark.
	DropsByteOrderMark Reason = "drops-byte-order-mark"
	// NotLocked means that the pin is not in the lock yet.
	NotLocked Reason = "not-locked"
	// PinRemoved means that the pin is removed from the lock.
	PinRemoved Reason = "unpins"
	// NotCaptured means that the server has yet to be asked for its tools.
	NotCaptured Reason = "not-captured"
	// NewlyCaptured means that the captured tools are not in the lock yet.
	NewlyCaptured Reason = "newly-captured"
	// LockRebuilt means that the old dependency tree was damaged in the lock, so its packages cannot be compared.
	LockRebuilt Reason = "remade"
	// NeverApplied means that the deleted resource was only in the lock.
	NeverApplied Reason = "never-applied"
	// NotInstalled means that applied files are missing from the store.
	NotInstalled Reason = "not-installed"
	// Altered means that applied files were changed in the store.
	Altered Reason = "store-altered"
	// Obstructed means that a folder cannot be written. A finding says why.
	Obstructed Reason = "obstructed"
	// CopyStays means that a folder is no longer wanted, but is left in place because mcpm is not its only owner.
	CopyStays Reason = "copy-stays"
)

// Change describes the change to one resource. Before is nil for a creation, and After is nil for a deletion.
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
	// Text holds the changed sentences in each file of a skill.
	Text []pins.Difference `json:"text,omitempty"`
}

// TrustDiff holds a server's old and new trust scores. Before is nil if there is no old score.
type TrustDiff struct {
	Before *int `json:"before"`
	After  int  `json:"after"`
}

// PackageDiff lists the changes to a server's dependency tree.
type PackageDiff struct {
	Total int `json:"total"`
	// Compared is false if there is no earlier tree. Added then holds only the packages that have an install script.
	Compared bool             `json:"compared"`
	Added    []source.Package `json:"added,omitempty"`
	Removed  []source.Package `json:"removed,omitempty"`
}

// ToolsDiff lists the changes to a server's tool definitions.
type ToolsDiff struct {
	Total int `json:"total"`
	// Tokens estimates how much of a model's context the definitions take.
	Tokens  int               `json:"estimated_tokens"`
	Changes []pins.Difference `json:"changes"`
}

// InferAction returns the change with Action set according to which of Before and After are nil. [Adopt] is kept.
func (c Change) InferAction() Change {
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

// Members returns the old and new members of a changed [Group], such as a guard's servers.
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
	reversed := Change{Address: c.Address, Before: c.After, After: c.Before}
	switch {
	case c.Action == Adopt:
		reversed.After, reversed.Reasons = nil, []Reason{RestoresAdopted}
	case slices.Contains(c.Reasons, RestoresAdopted):
		reversed.Action = Adopt
	}
	if packages := c.Packages; packages != nil && packages.Compared {
		total := packages.Total - len(packages.Added) + len(packages.Removed)
		reversed.Packages = &PackageDiff{Total: total, Compared: true, Added: packages.Removed, Removed: packages.Added}
	}
	// Two different entries in a file can look equal once their values are masked.
	differs := c.File() != "" || !EqualJSON(c.Before, c.After)
	return reversed.InferAction(), differs && !slices.Contains(c.Reasons, NeverApplied)
}
