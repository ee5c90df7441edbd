package change

import (
	"slices"

	"mcpm/spec/addr"
)

// Condition is the state of a resource, as "mcpm status" shows it.
type Condition string

// These conditions compare a resource with the stack and the lock.
const (
	// InSync means that the resource is as the stack says.
	InSync Condition = "ok"
	// Unapplied means that the resource is new, and Outdated that the stack has changed it since the last apply.
	Unapplied Condition = "not-applied"
	Outdated  Condition = "outdated"
	// Drifted and Missing mean that something other than mcpm has changed or removed the resource.
	Drifted Condition = "drift"
	Missing Condition = "missing"
	// Foreign means that an entry with the resource's name exists, which this stack did not write.
	Foreign Condition = "foreign"
	// ToDelete means that the stack no longer has the resource.
	ToDelete Condition = "to-delete"
	// Unlocked means that the lock has no pin that fits the stack.
	Unlocked Condition = "not-locked"
	// Tampered means that the resource's installed files were changed in the store.
	Tampered Condition = "altered"
	// ToolsChanged means that a guard withholds tools that differ from their pins.
	ToolsChanged Condition = "tools-changed"
	// Off means that the stack or the user has switched the resource off.
	Off Condition = "off"
	// Skipped means that the entry's client is not installed.
	Skipped Condition = "skipped"
	// NotDeclared means that the stack does not give the resource to this client.
	NotDeclared Condition = "none"
)

// These conditions are for a resource that matches the stack and still does not run.
const (
	// Shadowed, Disabled, Unreadable and Untrusted say why a client does not run an entry.
	Shadowed   Condition = "shadowed"
	Disabled   Condition = "disabled"
	Unreadable Condition = "unreadable"
	Untrusted  Condition = "untrusted"
	// CannotStart means that a server lacks a secret, its program or its sandbox, or that the machine's policy
	// forbids it.
	CannotStart Condition = "cannot-start"
	// StartFailed means that the server's last start failed.
	StartFailed Condition = "failed"
)

// NeedsAttention reports whether the resource differs from the stack or cannot run.
func (c Condition) NeedsAttention() bool {
	return !slices.Contains([]Condition{InSync, Off, Skipped, NotDeclared}, c)
}

// Condition returns the condition that the resource is in until the change is applied.
func (c Change) Condition() Condition {
	drifted := slices.Contains(c.Reasons, Drift)
	switch {
	case c.Action == Delete:
		return ToDelete
	case c.Action == Adopt && !drifted:
		return Foreign
	case slices.Contains(c.Reasons, Altered):
		return Tampered
	case slices.Contains(c.Reasons, NotInstalled), drifted && c.Action == Create:
		return Missing
	case drifted:
		return Drifted
	case c.Action == Create:
		return Unapplied
	}
	return Outdated
}

// Conditions returns the condition of each resource that the report changes.
func (r Report) Conditions() map[addr.Address]Condition {
	conditions := map[addr.Address]Condition{}
	for _, c := range r.Changes {
		conditions[c.Address] = c.Condition()
	}
	return conditions
}
