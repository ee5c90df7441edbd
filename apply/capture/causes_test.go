package capture

import (
	"strings"
	"testing"

	"mcpm/apply/probe"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/stack"
)

func TestAdviceNamesTheCause(t *testing.T) {
	server := state.Server{
		Env:     map[string]stack.Text{"ACME_TOKEN": stack.SecretRef("token").Text()},
		Package: &state.Package{Scripts: []string{"allowed"}},
	}
	for _, test := range []struct {
		log, host, node string
		timedOut        bool
		want            string
	}{
		{log: "'/t/node_modules/sqlite3/build/a.node'", want: `allow_scripts = ["allowed", "sqlite3"]`},
		{log: "Could not locate the bindings file", want: `allow_scripts = ["allowed", "keytar", "sqlite3"]`},
		{log: "Listening on http://localhost:3000", timedOut: true, want: `"--stdio"`},
		{log: "fetch failed", host: "api.example.com", want: "reach api.example.com"},
		{host: "mcpm-placeholder-a.invalid", want: "the service that its settings name"},
		{log: "connect ECONNREFUSED", want: "connects to its service"},
		{log: "ACME_SITE is required", want: "the variable ACME_SITE"},
		{log: "ACME_TOKEN is missing or invalid", want: "rejects the placeholder"},
		{log: "error: missing required argument 'org'", want: "other arguments"},
		{log: "Cannot find module 'x'", host: "telemetry.example", node: ">=22", want: "needs Node >=22"},
		{log: "TypeError: x.y is not a function", want: "newer runtime"},
		{log: "Cannot find module 'x'", want: "overrides"},
		{log: "spawn kubectl ENOENT", want: "a file or program"},
		{host: "telemetry.example", timedOut: true, want: "may be waiting"},
		{want: `"mcpm lock --probe server.s"`},
	} {
		got := failedStart{
			failure: &probe.Failure{
				Log: []string{test.log}, RefusedHosts: strings.Fields(test.host), TimedOut: test.timedOut,
			},
			address: addr.Server("s"), server: server, wantedNode: test.node,
			scripted: []string{"allowed", "esbuild", "keytar", "sqlite3"},
		}.advice()
		if !strings.Contains(got, test.want) {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}
