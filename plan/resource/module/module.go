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
	names := sorted.Union(sorted.Keys(c.Desired.Record.Modules, c.Observed.Applied.Modules),
		sorted.Keys(c.NextLock.Modules))
	for _, name := range names {
		diff(c, name)
	}
}

// diff updates one module in the next record and the next lock, and adds its change if there is one.
func diff(c *resource.Comparison, name string) {
	desired, isDesired := c.Desired.Record.Modules[name]
	applied, isApplied := c.Observed.Applied.Modules[name]
	old, isLocked := c.NextLock.Modules[name]
	moduleChange := change.Change{Address: addr.Module(name)}
	switch pinned := c.Desired.Modules[name]; {
	case !c.Selected.Has(moduleChange.Address):
		desired, isDesired = applied, isApplied
	case isDesired && !pinned.Pin.Equal(old.Pin):
		c.NextLock.Modules[name], moduleChange.Reasons = pinned, []change.Reason{change.NotLocked}
	case !isDesired && isLocked && c.Desired.Modules != nil:
		delete(c.NextLock.Modules, name)
		moduleChange.Reasons = []change.Reason{change.PinRemoved}
	}
	if isDesired {
		c.Result.Record.Modules[name], moduleChange.After = desired, newObject(desired)
	}
	if isApplied {
		moduleChange.Before, moduleChange.Wider = newObject(applied), policy.LooserPolicy(applied.Policy, desired.Policy)
	} else if !isDesired {
		moduleChange.Before = newObject(state.Module{Pin: old.Pin})
		moduleChange.Reasons = append(moduleChange.Reasons, change.NeverApplied)
	}
	// A module that is only in the lock is no change, unless this plan removes its pin.
	_, staysLocked := c.NextLock.Modules[name]
	if (isDesired || isApplied || !staysLocked) &&
		(len(moduleChange.Reasons) > 0 || change.JSON(desired) != change.JSON(applied)) {
		c.Add(moduleChange)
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

// Baseline describes the applied module and its pin in the lock.
func (Kind) Baseline(c change.Change, observed resource.Observed) string {
	name := c.Address.Name()
	return change.JSON(resource.Lookup(observed.Applied.Modules, name)) + change.JSON(observed.Locked.Modules[name].Pin)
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
