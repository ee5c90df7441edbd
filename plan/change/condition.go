package change

import (
	"slices"

	"mcpm/spec/addr"
)

// Condition is the state of a resource, as "mcpm status" shows it.
type Condition string

// These conditions compare a resource with the stack and the lock.
const (
	InSync       Condition = "ok"
	Unapplied    Condition = "not-applied"
	Outdated     Condition = "outdated"
	Drifted      Condition = "drift"
	Missing      Condition = "missing"
	Foreign      Condition = "foreign"
	ToDelete     Condition = "to-delete"
	Unlocked     Condition = "not-locked"
	Tampered     Condition = "altered"
	ToolsChanged Condition = "tools-changed"
	Off          Condition = "off"
	Skipped      Condition = "skipped"
	NotDeclared  Condition = "none"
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
