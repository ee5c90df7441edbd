package plan

import (
	"slices"
	"time"

	"mcpm/guard/local"
	"mcpm/plan/policy"
	"mcpm/providers/clients"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/stack"
)

// looserShells lists what a change to the named guard lets past hooks that stay.
func looserShells(name string, before, after state.Record, now time.Time) []string {
	from, had := before.ShellGuard()
	to, want := after.ShellGuard()
	if name != to && (to != "" || name != from) {
		return nil
	}
	return policy.LooserGuard(had, want, local.Rules(), now)
}

// keepsHook reports whether some client has the shell hook both before and after the plan.
func (d *differ) keepsHook() bool {
	return slices.ContainsFunc(clients.WithHooks(), func(client string) bool {
		return d.seen.Applied.HasHook(client, clients.ShellHook) && d.desired.Record.HasHook(client, clients.ShellHook)
	})
}

// hookGains is for a review, whose records hold no files and so do not tell who has a hook.
func hookGains(change Change, base, head side, now time.Time) []string {
	switch address := change.Address; {
	case address.EntryName() == clients.ShellHook && change.Action == Delete:
		return []string{"the gate no longer covers this client's own shell"}
	case address.Kind() == addr.KindGuard && slices.ContainsFunc(base.config.Clients, head.hasHook):
		return slices.DeleteFunc(looserShells(address.Name(), base.Record, head.Record, now), func(gain string) bool {
			return slices.Contains(change.Wider, gain)
		})
	}
	return nil
}

// hasHook reports whether a client that had the hook still has it.
func (s side) hasHook(earlier stack.Client) bool {
	return earlier.Hooks &&
		slices.ContainsFunc(s.config.Clients, func(client stack.Client) bool {
			return client.ID == earlier.ID && client.Hooks
		})
}
