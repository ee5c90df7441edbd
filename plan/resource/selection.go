package resource

import (
	"fmt"
	"slices"
	"time"

	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/diag"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// Selection is the set of resources that a plan may change. The zero value selects everything.
type Selection struct {
	// Only holds the selected addresses, and is nil if everything is selected. The address of a client also selects
	// all its entries.
	Only map[addr.Address]bool
	// EntryNames selects the entries with these names in every client.
	EntryNames map[string]bool
	// Except holds the resources that are left out.
	Except map[addr.Address]bool
}

// Select returns the selection of exactly these resources.
func Select(addresses ...addr.Address) Selection {
	selected := Selection{Only: map[addr.Address]bool{}, EntryNames: map[string]bool{}}
	for _, address := range addresses {
		selected.Only[address] = true
	}
	return selected
}

// IsTargeted reports whether the selection is limited to named resources.
func (s Selection) IsTargeted() bool { return s.Only != nil }

// Has reports whether the plan may change the resource.
func (s Selection) Has(address addr.Address) bool {
	if s.Except[address] {
		return false
	}
	return !s.IsTargeted() || s.Only[address] || s.Only[address.Block()] || s.EntryNames[address.EntryName()]
}

// Targeting is the argument of [Kind.Needs]. It holds what a kind needs to work out which other resources --target must
// select.
type Targeting struct {
	Stack *stack.Stack
	// Declared is the desired record before pinning, so it lacks the resources that need a pin.
	Declared state.Record
	Applied  state.Record
	Now      time.Time
}

// Addresses returns the address of each name.
func Addresses(address func(name string) addr.Address, names []string) []addr.Address {
	var addresses []addr.Address
	for _, name := range names {
		addresses = append(addresses, address(name))
	}
	return addresses
}

// CheckKnown returns an error with a suggestion unless the address is among the known ones.
func CheckKnown(address addr.Address, known []addr.Address) error {
	if slices.Contains(known, address) {
		return nil
	}
	var names []string
	for _, other := range known {
		names = append(names, other.String())
	}
	problem := fmt.Errorf("the stack has no %s", address)
	if suggestion := diag.Suggest(address.String(), names); suggestion != "" {
		return remedy.With(problem, "Did you mean %s?", suggestion)
	}
	return remedy.With(problem, "See %s for the names that it has", stack.FileName)
}
