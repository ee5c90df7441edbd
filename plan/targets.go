package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"mcpm/plan/resource"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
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
	// pending holds the resources whose own needs have yet to be selected.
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

// selectLockTargets returns the selection for "mcpm lock --target". It can also name an entry that only the lock has.
func (in inputs) selectLockTargets(options resource.LockOptions) (resource.Selection, error) {
	if len(options.Targets) == 0 {
		return resource.Selection{}, nil
	}
	if in.resolver.Current.Conflicted {
		return resource.Selection{}, remedy.With(fmt.Errorf("%s has a merge conflict", lock.FileName),
			`Run "mcpm lock" once without --target`)
	}
	declared := in.declareWithoutPins()
	for _, address := range resource.ContentsOf(in.resolver.Current).Addresses() {
		declared.Declared = append(declared.Declared, resource.Instance{Address: address})
	}
	selected, err := selectTargets(options.Targets, declared, state.Record{}, in.ws.Sources.Now)
	if err != nil {
		return resource.Selection{}, err
	}
	// A plan needs every module. The lock needs only those that declare a selected resource.
	for _, module := range in.config.Modules {
		address := addr.Module(module.Name)
		selected.Only[address] = slices.Contains(options.Targets, address) ||
			slices.ContainsFunc(in.config.Servers, func(server stack.Server) bool {
				return server.Module == module.Name && selected.Has(addr.Server(server.Name))
			}) || slices.ContainsFunc(in.config.Skills, func(skill stack.Skill) bool {
			return skill.Module == module.Name && selected.Has(addr.Skill(skill.Name))
		})
	}
	for _, address := range slices.Concat(options.Only, options.Probe) {
		if !selected.Has(address) {
			return resource.Selection{}, remedy.With(fmt.Errorf("%s is not among the targets", address),
				"Add --target %s", address)
		}
	}
	return selected, nil
}
