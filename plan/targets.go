package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"mcpm/plan/resource"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/remedy"
)

// selectTargets returns the selection for --target. With no targets, it selects everything.
func (in inputs) selectTargets(targets []addr.Address) (resource.Selection, error) {
	if len(targets) == 0 {
		return resource.Selection{}, nil
	}
	applied, err := in.ws.Checkout.Record()
	if err != nil {
		return resource.Selection{}, err
	}
	return selectTargets(targets, in.declareWithoutPins(), applied, in.ws.Sources.Now)
}

// selectTargets selects the targets, their entries, and every resource that those need.
func selectTargets(
	targets []addr.Address, declared resource.Desired, applied state.Record, now time.Time,
) (resource.Selection, error) {
	if applied.Applied() && applied.Stack != declared.Stack.Name {
		return resource.Selection{}, remedy.With(
			fmt.Errorf("the stack was renamed from %q, which changes every entry", applied.Stack),
			"Apply once without --target")
	}
	selected := resource.Select(targets...)
	var known []addr.Address
	for _, instance := range slices.Concat(declared.Declared, List(applied)) {
		known = append(known, instance.Address, instance.Address.Block())
		if slices.Contains(targets, instance.Parent) {
			// Selecting by name also covers an entry that arrived with a clone, and so is neither declared nor applied.
			selected.EntryNames[instance.Address.EntryName()] = true
		}
	}
	for _, target := range targets {
		if err := resource.CheckKnown(target, known); err != nil {
			return resource.Selection{}, err
		}
	}
	pending := slices.Clone(targets)
	for _, instance := range declared.Declared {
		if selected.Has(instance.Address) {
			pending = append(pending, instance.Address, cmp.Or(instance.Parent, instance.Address))
		}
	}
	addNeeded(selected, pending, resource.Targeting{
		Stack: declared.Stack, Declared: declared.Record, Applied: applied, Now: now,
	})
	return selected, nil
}

// addNeeded selects the pending resources, and then calls each kind's Needs until no more resources are added.
func addNeeded(selected resource.Selection, pending []addr.Address, t resource.Targeting) {
	all, visited := newKinds(), map[addr.Address]bool{}
	for len(pending) > 0 {
		address := pending[0]
		pending = pending[1:]
		if visited[address] {
			continue
		}
		visited[address], selected.Only[address] = true, true
		for _, k := range all {
			pending = append(pending, k.Needs(address, t)...)
		}
	}
}
