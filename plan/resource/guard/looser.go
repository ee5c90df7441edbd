package guard

import (
	"slices"
	"time"

	"mcpm/guard/local"
	"mcpm/plan/policy"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/sorted"
)

// looserForServers lists the ways in which the named guard's old and new servers are checked less strictly than
// before.
func looserForServers(name string, before, after state.Record, now time.Time) []string {
	var widenings []string
	// A judge runs unconfined, so a new one is a risk even in a new guard.
	judge := after.Guards[name].Judge.Command
	if len(judge) > 0 && !slices.Equal(judge, before.Guards[name].Judge.Command) {
		widenings = append(widenings, newJudge)
	}
	for _, server := range sorted.Union(before.Guards[name].Servers, after.Guards[name].Servers) {
		_, stillExists := after.Servers[server]
		oldName, oldGuard := before.GuardOf(server)
		newName, newGuard := after.GuardOf(server)
		switch {
		case oldName == "" || !stillExists:
		case newName == "":
			widenings = append(widenings, addr.Server(server).String()+" is no longer guarded")
		case newName == name:
			widenings = append(widenings, policy.LooserGuard(oldGuard.Settings, newGuard.Settings, local.Rules(), now)...)
			widenings = append(widenings, looserJudge(oldGuard.Judge, newGuard.Judge)...)
		}
	}
	return widenings
}

const newJudge = "runs a new judge, unconfined"

func looserJudge(old, next state.Judge) []string {
	switch {
	case len(next.Command) == 0 && len(old.Command) > 0:
		return []string{"no longer has a judge"}
	case !slices.Equal(old.Command, next.Command):
		return []string{newJudge}
	case next.Timeout < old.Timeout:
		return []string{"gives its judge less time"}
	}
	return nil
}

// looserForShells lists the ways in which a change to the named guard loosens the clients' shell hooks.
func looserForShells(name string, before, after state.Record, now time.Time) []string {
	oldName, oldGuard := before.ShellGuard()
	newName, newGuard := after.ShellGuard()
	// The change is reported on the guard that the hooks now use or, if they use none, on the one that they used.
	if name != newName && (newName != "" || name != oldName) {
		return nil
	}
	return policy.LooserGuard(oldGuard, newGuard, local.Rules(), now)
}
