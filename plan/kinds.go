package plan

import (
	"fmt"
	"slices"

	"mcpm/plan/change"
	"mcpm/plan/resource"
	"mcpm/plan/resource/client"
	"mcpm/plan/resource/confine"
	"mcpm/plan/resource/guard"
	"mcpm/plan/resource/module"
	"mcpm/plan/resource/secret"
	"mcpm/plan/resource/server"
	"mcpm/plan/resource/skill"
	"mcpm/providers/state"
	"mcpm/spec/addr"
)

// kind pairs a kind of resource with the first word of its addresses.
type kind struct {
	name addr.Kind
	resource.Kind
}

type kinds []kind

// newKinds returns a new value of every kind of resource, for use in one plan. No other file of this package
// imports a kind. Each step runs the kinds in this order, so a kind must come after the kinds whose results it
// reads.
func newKinds() kinds {
	return kinds{
		{addr.KindModule, module.Kind{}},
		{addr.KindServer, &server.Kind{}},
		{addr.KindSecret, &secret.Kind{}},
		{addr.KindGuard, &guard.Kind{}},
		{addr.KindClient, &client.Kind{}},
		{addr.KindConfine, &confine.Kind{}},
		{addr.KindSkill, &skill.Kind{}},
	}
}

// forAddress returns the kind that an address belongs to, or nil.
func (all kinds) forAddress(address addr.Address) resource.Kind {
	for _, k := range all {
		if k.name == address.Kind() {
			return k.Kind
		}
	}
	return nil
}

// implementing returns the kinds that implement one of the optional interfaces.
func implementing[I any](all kinds) []I {
	var found []I
	for _, k := range all {
		if optional, ok := k.Kind.(I); ok {
			found = append(found, optional)
		}
	}
	return found
}

// List returns the resources in a record, in the order of a plan.
func List(record state.Record) []resource.Instance {
	all := []resource.Instance{}
	for _, k := range newKinds() {
		all = append(all, k.List(record)...)
	}
	slices.SortStableFunc(all, func(a, b resource.Instance) int { return addr.Compare(a.Address, b.Address) })
	return all
}

// DecodeObjects decodes Before and After in changes that were read from a saved plan or a journal.
func DecodeObjects(changes []change.Change) error {
	all := newKinds()
	for i, c := range changes {
		k := all.forAddress(c.Address)
		if k == nil {
			return fmt.Errorf("%s is not a resource that an apply can change", c.Address)
		}
		if err := changes[i].Decode(k.NewObject); err != nil {
			return fmt.Errorf("cannot read the change to %s: %w", c.Address, err)
		}
	}
	return nil
}

// Affected returns the changed resources, the members of changed groups, and the resources in record that use any
// of those.
func Affected(changes []change.Change, record state.Record) map[addr.Address]bool {
	affected := map[addr.Address]bool{}
	for _, c := range changes {
		affected[c.Address] = true
		for _, member := range c.Members() {
			affected[member] = true
		}
	}
	for _, instance := range List(record) {
		if slices.ContainsFunc(instance.Uses, func(used addr.Address) bool { return affected[used] }) {
			affected[instance.Address] = true
		}
	}
	return affected
}

// Wider lists the permissions that one resource gains between the two records.
func Wider(address addr.Address, before, after state.Record) []string {
	if widener, ok := newKinds().forAddress(address).(resource.Widener); ok {
		return widener.Wider(before, after, address.Name())
	}
	return nil
}
