// Package guard implements the kind of resource for guard blocks.
//
// It plans which servers have which guard, and reports when a change loosens a guard. Package mcpm/guard/relay runs
// the guard.
package guard

import (
	"context"
	"slices"

	"mcpm/guard/local"
	"mcpm/guard/pins"
	"mcpm/plan/change"
	"mcpm/plan/policy"
	"mcpm/plan/resource"
	"mcpm/providers/clients"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// Kind implements [resource.Kind], [resource.Observer], [resource.Reviewer] and [resource.StatusReporter].
type Kind struct {
	// replacedTools holds the applied tools of the guarded servers whose captures change.
	replacedTools map[string]pins.Catalog
}

// Declare records each guard with its servers and settings.
func (*Kind) Declare(d *resource.Declaration) {
	anyHooks := slices.ContainsFunc(d.Stack.Clients, func(client stack.Client) bool { return client.Hooks })
	for _, block := range d.Stack.Guards {
		d.Record.Guards[block.Name] = state.Guard{
			Servers:  append([]string{}, block.Servers...),
			Shells:   block.CoversUnlisted && anyHooks,
			Settings: block.Settings,
			Judge:    state.Judge{Command: block.Judge, Timeout: block.JudgeTimeout},
			Flows:    block.Flows,
		}
		d.Declared = append(d.Declared, resource.Instance{Address: addr.Guard(block.Name)})
	}
}

// Observe reads the applied tools of each guarded server whose capture changes, to compare the labels (such as
// "private") that the flow rule gives the old and the new tools.
func (k *Kind) Observe(_ context.Context, o *resource.Observation) error {
	k.replacedTools = map[string]pins.Catalog{}
	for name, server := range o.Observed.Applied.Servers {
		if guard, _ := o.Observed.Applied.GuardOf(name); guard == "" ||
			server.Tools.Digest == o.Desired.Record.Servers[name].Tools.Digest {
			continue
		}
		// If mcpm's copy of the tools is missing, the server's own change reports that.
		if catalog, err := local.Reviewed(o.Workspace.Home, server); err == nil && catalog != nil {
			k.replacedTools[name] = *catalog
		}
	}
	return nil
}

// Bind finds the program of each guard's judge.
func (*Kind) Bind(b *resource.Binding) {
	for name, guard := range b.Record.Guards {
		guard.Judge.Command, guard.Judge.Program = b.BindCommand(addr.Guard(name), guard.Judge.Command)
		b.Record.Guards[name] = guard
	}
}

// Diff marks a change as wider if it loosens the guard.
func (k *Kind) Diff(c *resource.Comparison) {
	k.diff(c, slices.ContainsFunc(clients.IDsWithHooks(), func(client string) bool {
		return c.Observed.Applied.HasSetting(client, clients.ShellHook) &&
			c.Desired.Record.HasSetting(client, clients.ShellHook)
	}))
}

// Review is like Diff, but takes the hooks from the two stacks, because a review's records lack the user-scope
// files.
func (k *Kind) Review(_ context.Context, r *resource.Review) error {
	k.replacedTools = r.Base.Catalogs
	k.diff(r.Comparison, slices.ContainsFunc(r.Base.Stack.Clients, func(before stack.Client) bool {
		return before.Hooks && hasHooks(r.Desired.Stack, before.ID)
	}))
	return nil
}

// diff adds the guards' changes. hookStays is true if some client has the shell hook both before and after the
// plan.
func (k *Kind) diff(c *resource.Comparison, hookStays bool) {
	guardsOf := func(record state.Record) map[string]state.Guard { return record.Guards }
	for _, guardChange := range k.withLabels(c, resource.DiffMap(c, addr.Guard, guardsOf, newObject)) {
		name := guardChange.Address.Name()
		guardChange.Wider = append(guardChange.Wider,
			looserForServers(name, c.Observed.Applied, c.Result.Record, c.Observed.Now)...)
		if hookStays {
			guardChange.Wider = append(guardChange.Wider,
				looserForShells(name, c.Observed.Applied, c.Result.Record, c.Observed.Now)...)
		}
		guardChange.Wider = sorted.Union(guardChange.Wider)
		c.Add(guardChange)
	}
	// With --target, a selected server must not be left without the guard that the stack gives it.
	for server := range c.Result.Record.Servers {
		name, _ := c.Desired.Record.GuardOf(server)
		if name != "" && c.Selected.Has(addr.Server(server)) &&
			!slices.Contains(c.Result.Record.Guards[name].Servers, server) {
			c.RefuseIncomplete(addr.Guard(name), addr.Server(server))
		}
	}
}

// List returns the guards in a record.
func (*Kind) List(record state.Record) []resource.Instance {
	var all []resource.Instance
	for name, guard := range record.Guards {
		all = append(all, resource.Instance{Address: addr.Guard(name), Object: newObject(guard, record.Root)})
	}
	return all
}

// Needs returns a server's old and new guards, the guard whose settings a shell hook uses, or a guard's affected
// servers.
func (*Kind) Needs(selected addr.Address, t resource.Targeting) []addr.Address {
	name := selected.Name()
	var guards []string
	switch {
	case selected.Kind() == addr.KindGuard:
		return affectedServers(t.Applied.Guards[name], t.Declared.Guards[name], t)
	case selected.Kind() == addr.KindServer:
		before, _ := t.Applied.GuardOf(name)
		after, _ := t.Declared.GuardOf(name)
		guards = []string{before, after}
	case selected.EntryName() == clients.ShellHook && hasHooks(t.Stack, name):
		forShells, _ := t.Declared.ShellGuard()
		guards = []string{forShells}
	}
	return resource.Addresses(addr.Guard, slices.DeleteFunc(guards, func(guard string) bool { return guard == "" }))
}

func hasHooks(s *stack.Stack, client string) bool {
	return slices.ContainsFunc(s.Clients, func(block stack.Client) bool { return block.ID == client && block.Hooks })
}

// affectedServers returns the applied servers that join or leave a guard. The others are left out because a guard
// usually covers every server. If the guard is loosened, all its applied servers are returned, because the policy
// is checked only for selected servers.
func affectedServers(before, after state.Guard, t resource.Targeting) []addr.Address {
	loosened := len(policy.LooserGuard(before.Settings, after.Settings, local.Rules(), t.Now)) > 0
	var affected []addr.Address
	for _, server := range sorted.Union(before.Servers, after.Servers) {
		_, applied := t.Applied.Servers[server]
		moves := slices.Contains(before.Servers, server) != slices.Contains(after.Servers, server)
		if applied && (loosened || moves) {
			affected = append(affected, addr.Server(server))
		}
	}
	return affected
}

// Baseline describes the applied guard, and the guard that each of its new servers has now.
func (*Kind) Baseline(c change.Change, observed resource.Observed) string {
	return resource.GroupBaseline(c, observed.Applied.Guards, observed.Applied.GuardOf)
}

// NewObject returns an empty [Object].
func (*Kind) NewObject() change.Object { return new(Object) }
