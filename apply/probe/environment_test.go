package probe

import (
	"testing"

	"mcpm/providers/state"
	"mcpm/spec/stack"
)

func TestTheRoundsDifferInUserAndShellUnlessTheStackSetsThem(t *testing.T) {
	server := state.Server{Env: map[string]stack.Text{"USER": stack.Literal("declared")}}
	first, second := withUser(server, 0).Env, withUser(server, 1).Env
	for name, same := range map[string]bool{"USER": true, "LOGNAME": false, "SHELL": false} {
		if (first[name] == second[name]) != same {
			t.Errorf("%s is %q in round 0 and %q in round 1, want equal: %t", name, first[name], second[name], same)
		}
	}
	if len(server.Env) != 1 {
		t.Errorf("withUser changed its argument's Env to %v, want only USER", server.Env)
	}
}
