package plan

import (
	"mcpm/plan/pinning"
	"mcpm/plan/policy"
	"mcpm/providers/provenance"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/stack"
)

// ModuleObject shows a module. What it declares is shown under its own addresses.
type ModuleObject struct {
	Source  string `json:"source"`
	Version string `json:"version"`
	Digest  string `json:"digest"`
	// Signatures is the digest of the file that keeps them, if it has any.
	Signatures string       `json:"signatures,omitempty"`
	Policy     stack.Policy `json:"policy"`
}

func (*ModuleObject) kind() addr.Kind { return addr.KindModule }

func moduleObject(module state.Module) *ModuleObject {
	pin := module.Pin
	return &ModuleObject{
		Source: pin.Source, Version: pin.Version, Digest: pin.Digest, Signatures: pin.Files[provenance.SignaturesFileName],
		Policy: module.Policy,
	}
}

func (d *differ) module(name string) {
	want, wanted := d.desired.Record.Modules[name]
	had, applied := d.seen.Applied.Modules[name]
	old, locked := d.modules[name]
	change := Change{Address: addr.Module(name)}
	switch pinned := d.desired.Modules[name]; {
	case !d.selected.Has(change.Address):
		want, wanted = had, applied
	case wanted && !pinned.Pin.Equal(old.Pin):
		d.modules[name], change.Reasons = pinned, []Reason{NotLocked}
	case !wanted && locked && d.desired.Modules != nil:
		delete(d.modules, name)
		change.Reasons = []Reason{Unpins}
	}
	if wanted {
		d.out.Record.Modules[name], change.After = want, moduleObject(want)
	}
	if applied {
		change.Before, change.Wider = moduleObject(had), policy.LooserPolicy(had.Policy, want.Policy)
	} else if !wanted {
		change.Before, change.Reasons = moduleObject(state.Module{Pin: old.Pin}), append(change.Reasons, NeverApplied)
	}
	_, stays := d.modules[name]
	if (wanted || applied || !stays) && (len(change.Reasons) > 0 || encode(want) != encode(had)) {
		d.add(change)
	}
}

// relockedModules compares pins alone, as a lock does not hold a module's policy.
func relockedModules(old, next pinning.Set) (changes []Change) {
	for _, name := range keysOf(old, next) {
		change := Change{Address: addr.Module(name)}
		if pinned, had := old[name]; had {
			change.Before = moduleObject(state.Module{Pin: pinned.Pin})
		}
		if pinned, has := next[name]; has {
			change.After = moduleObject(state.Module{Pin: pinned.Pin})
		}
		if !old[name].Pin.Equal(next[name].Pin) {
			changes = append(changes, change.withAction())
		}
	}
	return changes
}
