// Package confine implements the kind of resource for confine blocks.
//
// It plans which servers run in which sandbox, and reports when a change gives a server more access. Package
// mcpm/guard/confine runs the sandbox.
package confine

import (
	"context"
	"slices"

	"mcpm/guard/grants"
	"mcpm/plan/change"
	"mcpm/plan/resource"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// Kind implements [resource.Kind], [resource.Observer], [resource.Reviewer], [resource.Widener] and
// [resource.StatusReporter].
type Kind struct {
	// homeState maps each server that is about to be confined to the paths in the user's home folder that seem to hold
	// its data, and that its sandbox would refuse.
	homeState map[string][]state.Refusal
	// site describes this machine. It is zero in a review.
	site grants.Site
}

// Declare records each sandbox, with its paths as the stack writes them.
func (*Kind) Declare(d *resource.Declaration) {
	unresolved := func(paths []stack.Text) (granted []state.Grant) {
		for _, path := range paths {
			granted = append(granted, state.Grant{Path: path, Target: path})
		}
		return granted
	}
	for _, block := range d.Stack.Confines {
		d.Record.Confines[block.Name] = state.Confine{
			Servers:  append([]string{}, block.Servers...),
			Tier:     block.Tier,
			Read:     unresolved(block.Read),
			Write:    unresolved(block.Write),
			Sockets:  unresolved(block.Sockets),
			Network:  block.Network,
			Optional: block.Optional,
		}
		d.Declared = append(d.Declared, resource.Instance{Address: addr.Confine(block.Name)})
	}
}

// Diff marks a change as wider if a server can reach more after it.
func (k *Kind) Diff(c *resource.Comparison) {
	confinesOf := func(record state.Record) map[string]state.Confine { return record.Confines }
	changes := resource.DiffMap(c, addr.Confine, confinesOf, func(block state.Confine, root string) change.Object {
		return newObject(block, root)
	})
	before, after := c.Observed.Applied, &c.Result.Record
	// A path that an earlier apply hid stays hidden, since this apply may run in an environment that does not name it.
	if len(after.Confines) > 0 {
		after.HiddenPaths = sorted.Union(c.Desired.Record.HiddenPaths, before.HiddenPaths)
	}
	for _, sandboxChange := range changes {
		name := sandboxChange.Address.Name()
		sandboxChange.Wider = k.Wider(before, *after, name)
		if sandboxChange.Before != nil && sandboxChange.After != nil &&
			drifted(before.Confines[name], after.Confines[name]) {
			sandboxChange.Reasons = []change.Reason{change.Drift}
		}
		c.Add(sandboxChange)
	}
	k.notePrivateHomes(c)
	// With --target, a selected server must not be left outside the sandbox that the stack gives it.
	for server := range after.Servers {
		name, _ := c.Desired.Record.ConfineOf(server)
		if name != "" && c.Selected.Has(addr.Server(server)) && !slices.Contains(after.Confines[name].Servers, server) {
			c.RefuseIncomplete(addr.Confine(name), addr.Server(server))
		}
	}
}

// drifted reports whether a sandbox changed for a reason outside the stack: a granted symlink has a new target, or
// the machine's sandbox support has changed.
func drifted(before, after state.Confine) bool {
	for _, old := range slices.Concat(before.Read, before.Write, before.Sockets) {
		for _, next := range slices.Concat(after.Read, after.Write, after.Sockets) {
			if old.Path == next.Path && old.Target != next.Target {
				return true
			}
		}
	}
	return before.Level != after.Level || before.ABI != after.ABI
}

// List returns the sandboxes in a record.
func (*Kind) List(record state.Record) []resource.Instance {
	var all []resource.Instance
	for name, block := range record.Confines {
		all = append(all, resource.Instance{Address: addr.Confine(name), Object: newObject(block, record.Root)})
	}
	return all
}

// Needs selects a server together with its old and new sandboxes. If they were applied separately, the server could
// run unconfined in between.
func (*Kind) Needs(selected addr.Address, t resource.Targeting) []addr.Address {
	var needed []addr.Address
	for _, record := range []state.Record{t.Applied, t.Declared} {
		if selected.Kind() == addr.KindConfine {
			needed = append(needed, resource.Addresses(addr.Server, record.Confines[selected.Name()].Servers)...)
		} else if name, _ := record.ConfineOf(selected.Name()); name != "" && selected.Kind() == addr.KindServer {
			needed = append(needed, addr.Confine(name))
		}
	}
	return needed
}

// Baseline describes the applied sandbox, and the sandbox that each of its new servers has now.
func (*Kind) Baseline(c change.Change, observed resource.Observed) string {
	return resource.GroupBaseline(c, observed.Applied.Confines, observed.Applied.ConfineOf)
}

// NewObject returns an empty [Object].
func (*Kind) NewObject() change.Object { return new(Object) }

// Review calls Diff. A review skips Observe, so Diff reports nothing about the user's home folder.
func (k *Kind) Review(_ context.Context, r *resource.Review) error {
	k.Diff(r.Comparison)
	return nil
}
