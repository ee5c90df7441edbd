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
	var gains []string
	// A judge runs unconfined, so a new one is a risk even in a new guard.
	judge := after.Guards[name].Judge.Command
	if len(judge) > 0 && !slices.Equal(judge, before.Guards[name].Judge.Command) {
		gains = append(gains, newJudge)
	}
	for _, server := range sorted.Union(before.Guards[name].Servers, after.Guards[name].Servers) {
		_, stays := after.Servers[server]
		from, had := before.GuardOf(server)
		to, want := after.GuardOf(server)
		switch {
		case from == "" || !stays:
		case to == "":
			gains = append(gains, addr.Server(server).String()+" is no longer guarded")
		case to == name:
			gains = append(gains, policy.LooserGuard(had.Settings, want.Settings, local.Rules(), now)...)
			gains = append(gains, looserJudge(had.Judge, want.Judge)...)
		}
	}
	return gains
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
	from, had := before.ShellGuard()
	to, want := after.ShellGuard()
	if name != to && (to != "" || name != from) {
		return nil
	}
	return policy.LooserGuard(had, want, local.Rules(), now)
}
