package launch

import (
	"maps"
	"slices"
	"testing"

	"mcpm/guard/confine"
	"mcpm/providers/state"
)

func TestInheritedVariables(t *testing.T) {
	command := state.Server{PassEnv: []string{"PASSED"}}
	pkg := state.Server{Package: &state.Package{Runtime: "node"}}
	for _, c := range []struct {
		name, value    string
		server         state.Server
		confined, want bool
	}{
		{name: "EDITOR", value: "vi", server: command, want: true},
		{name: "EDITOR", value: "vi", server: command, confined: true},
		{name: "LC_TIME", value: "C", server: command, confined: true, want: true},
		{name: "SERVICE_TOKEN", value: "fake-0123456789", server: command},
		{name: "FEEDS_A_STACK_VALUE", value: "x", server: command},
		{name: "PASSED", value: "x", server: command},
		{name: "NODE_OPTIONS", value: "--require=./a.js", server: command, want: true},
		{name: "NODE_OPTIONS", value: "--require=./a.js", server: pkg},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv(c.name, c.value)
			l := launcher{server: c.server}
			l.record.Secrets = map[string]state.Secret{"a": {Env: "FEEDS_A_STACK_VALUE"}}
			var process Process
			if c.confined {
				process.sandbox = &confine.Sandbox{}
			}
			if got := slices.Contains(l.inheritedVariables(&process), c.name+"="+c.value); got != c.want {
				t.Errorf("inherited: %t, want %t", got, c.want)
			}
		})
	}
}

func TestPassedVariables(t *testing.T) {
	t.Setenv("REGION", "north")
	t.Setenv("SERVICE_TOKEN", "fake-0123456789")
	t.Setenv("EMPTY", "")
	t.Setenv("UNEXPANDED", "${env:UNEXPANDED}")
	invented := map[string]string{"SERVICE_TOKEN": "placeholder"}
	for placeholders, want := range map[*Placeholders]map[string]string{
		nil:                   {"REGION": "north", "SERVICE_TOKEN": "fake-0123456789"},
		{Variables: invented}: invented,
	} {
		l := launcher{options: Options{Placeholders: placeholders}}
		l.server.PassEnv = []string{"REGION", "SERVICE_TOKEN", "EMPTY", "UNEXPANDED"}
		if got := l.passedVariables(); !maps.Equal(got, want) {
			t.Errorf("with placeholders %v: got %v, want %v", placeholders, got, want)
		}
	}
}
