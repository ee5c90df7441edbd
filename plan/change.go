package plan

import (
	"encoding/json"
	"slices"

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
	// Adopt replaces someone else's entry, and keeps it to be put back.
	Adopt Action = "adopt"
)

// Reason tells what the two sides of a change do not show.
type Reason string

// The reasons.
const (
	// Drift is an entry that was edited or removed outside mcpm.
	Drift Reason = "drift"
	// Restores is a deletion that puts an adopted entry back.
	Restores Reason = "restores-adopted"
	// DropsMark is a file that loses its byte order mark.
	DropsMark Reason = "drops-byte-order-mark"
	// NotLocked is a pin that the lock does not hold yet.
	NotLocked Reason = "not-locked"
	// Unpins is a pin that leaves the lock.
	Unpins Reason = "unpins"
	// NotCaptured is a server that has yet to be asked for its tools.
	NotCaptured Reason = "not-captured"
	// NewlyCaptured is a capture that the lock does not hold yet.
	NewlyCaptured Reason = "newly-captured"
	// Remade is a tree that was damaged in the lock, so its packages cannot be compared.
	Remade Reason = "remade"
	// NeverApplied is a deletion of something that only the lock has.
	NeverApplied Reason = "never-applied"
	// NotInstalled is an applied tree that has gone from the store.
	NotInstalled Reason = "not-installed"
	// Altered is a tree that was changed in the store.
	Altered Reason = "store-altered"
)

// Change is what happens to one resource. Before or After is nil where there is none.
type Change struct {
	Address addr.Address `json:"address"`
	Action  Action       `json:"action"`
	Before  Object       `json:"before"`
	After   Object       `json:"after"`
	Reasons []Reason     `json:"reasons,omitempty"`
	// Wider says what the servers of a sandbox or a guard can do after the change that they could not before.
	Wider    []string     `json:"wider,omitempty"`
	Packages *PackageDiff `json:"packages,omitempty"`
	Trust    *TrustDiff   `json:"trust,omitempty"`
	Tools    *ToolsDiff   `json:"tools,omitempty"`
}

// TrustDiff is how a server's score changes. Before is nil if there is none to compare with.
type TrustDiff struct {
	Before *int `json:"before"`
	After  int  `json:"after"`
}

// UnmarshalJSON gives Before and After the type that the address calls for.
func (c *Change) UnmarshalJSON(data []byte) error {
	var head struct {
		Address addr.Address `json:"address"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return err
	}
	type plain Change
	*c = Change{Before: newObject(head.Address.Kind()), After: newObject(head.Address.Kind())}
	return json.Unmarshal(data, (*plain)(c))
}

// PackageDiff is how a server's tree changes.
type PackageDiff struct {
	Total int `json:"total"`
	// Compared is false if there is no earlier tree to compare with. Added
	// then holds only the packages that have an install script.
	Compared bool             `json:"compared"`
	Added    []source.Package `json:"added,omitempty"`
	Removed  []source.Package `json:"removed,omitempty"`
}

func (c Change) withAction() Change {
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

// File returns the path of the entry that a change is about, or "".
func (c Change) File() string {
	for _, side := range []Object{c.After, c.Before} {
		if entry, ok := side.(*EntryObject); ok {
			return entry.File
		}
	}
	return ""
}

// Reverse returns the change that undoes c on this machine, or false if c
// touched only the lock or the store, which are not undone.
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
	// Masking can make two different entries look alike.
	differs := c.Address.Kind() == addr.KindClient || encode(c.Before) != encode(c.After)
	return back.withAction(), differs && !slices.Contains(c.Reasons, NeverApplied)
}
