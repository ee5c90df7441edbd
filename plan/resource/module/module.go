// Package module implements the kind of resource for a stack's modules.
//
// A module is resolved while the stack is evaluated, and the blocks inside it become resources of their own. This
// kind tracks only the module's pin and policy.
package module

import (
	"mcpm/plan/change"
	"mcpm/plan/policy"
	"mcpm/plan/resource"
	"mcpm/providers/provenance"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// Kind implements [resource.Kind], [resource.Pinner] and [resource.Reviewer].
type Kind struct{}

// Declare records each module's pin and policy.
func (Kind) Declare(d *resource.Declaration) {
	d.Modules = d.Config.ModulePins
	for name, pinned := range d.Modules {
		address, module := addr.Module(name), state.Module{Pin: pinned.Pin}
		for _, inherited := range d.Stack.InheritedPolicies {
			if inherited.From == address.String() {
				module.Policy = inherited.Policy
			}
		}
		d.Record.Modules[name] = module
		d.Declared = append(d.Declared, resource.Instance{Address: address, Upgradable: true})
	}
}

// Bind does nothing, since a module is the same on every machine.
func (Kind) Bind(*resource.Binding) {}

// Diff compares the modules with the applied ones and with the lock.
func (Kind) Diff(c *resource.Comparison) {
	names := sorted.Union(sorted.Keys(c.Want.Record.Modules, c.Seen.Applied.Modules), sorted.Keys(c.NextLock.Modules))
	for _, name := range names {
		diff(c, name)
	}
}

func diff(c *resource.Comparison, name string) {
	want, wanted := c.Want.Record.Modules[name]
	had, applied := c.Seen.Applied.Modules[name]
	old, locked := c.NextLock.Modules[name]
	one := change.Change{Address: addr.Module(name)}
	switch pinned := c.Want.Modules[name]; {
	case !c.Selected.Has(one.Address):
		want, wanted = had, applied
	case wanted && !pinned.Pin.Equal(old.Pin):
		c.NextLock.Modules[name], one.Reasons = pinned, []change.Reason{change.NotLocked}
	case !wanted && locked && c.Want.Modules != nil:
		delete(c.NextLock.Modules, name)
		one.Reasons = []change.Reason{change.Unpins}
	}
	if wanted {
		c.Out.Record.Modules[name], one.After = want, newObject(want)
	}
	if applied {
		one.Before, one.Wider = newObject(had), policy.LooserPolicy(had.Policy, want.Policy)
	} else if !wanted {
		one.Before, one.Reasons = newObject(state.Module{Pin: old.Pin}), append(one.Reasons, change.NeverApplied)
	}
	_, stays := c.NextLock.Modules[name]
	if (wanted || applied || !stays) && (len(one.Reasons) > 0 || change.JSON(want) != change.JSON(had)) {
		c.Add(one)
	}
}

// List returns the modules in a record.
func (Kind) List(record state.Record) []resource.Instance {
	var all []resource.Instance
	for name, module := range record.Modules {
		all = append(all, resource.Instance{Address: addr.Module(name), Object: newObject(module)})
	}
	return all
}

// Needs returns every module, because any resource may be declared inside one.
func (Kind) Needs(_ addr.Address, t resource.Targeting) []addr.Address {
	return resource.Addresses(addr.Module, sorted.Keys(t.Declared.Modules))
}

// Baseline covers the applied module and its pin in the lock.
func (Kind) Baseline(c change.Change, seen resource.Observed) string {
	name := c.Address.Name()
	return change.JSON(resource.Lookup(seen.Applied.Modules, name)) + change.JSON(seen.Locked.Modules[name].Pin)
}

// NewObject returns an empty [Object].
func (Kind) NewObject() change.Object { return new(Object) }

// Object is a module as plans show it.
type Object struct {
	Source  string `json:"source"`
	Version string `json:"version"`
	Digest  string `json:"digest"`
	// Signatures is the digest of the file that holds the module's signatures, if it has any.
	Signatures string       `json:"signatures,omitempty"`
	Policy     stack.Policy `json:"policy"`
}

func newObject(module state.Module) *Object {
	pin := module.Pin
	return &Object{
		Source: pin.Source, Version: pin.Version, Digest: pin.Digest, Signatures: pin.Files[provenance.SignaturesFileName],
		Policy: module.Policy,
	}
}

// Describe implements [change.Object].
func (o *Object) Describe(d *change.Description) {
	d.Headline = [2]string{o.Source, o.Version}
	d.AddDigest("digest", o.Digest)
	d.AddDigest("signatures", o.Signatures)
	d.AddPolicy(o.Policy)
}
