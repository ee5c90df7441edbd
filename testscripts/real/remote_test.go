//go:build real && linux

package real

import (
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestRealEverythingServerWorksOverBothTransports(t *testing.T) {
	for _, c := range []struct{ name, mode, path, setting string }{
		{"streamable", "streamableHttp", "/mcp", ""},
		{"sse", "sse", "/sse", `transport = "sse"`},
		{"sse by fallback", "sse", "/sse", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := newIsolatedMachine(t)
			m.serve(3001, "mcp-server-everything "+c.mode)
			m.apply("http://127.0.0.1:3001"+c.path, c.setting)
			session := dial(t, m.command("exec mcpm run demo/remote"), "", fullClient)
			for _, call := range []struct {
				tool      string
				arguments map[string]any
				want      string
			}{
				{"get-sum", map[string]any{"a": 19, "b": 23}, "42"},
				{"trigger-long-running-operation", map[string]any{"duration": 0.1, "steps": 2}, "completed"},
				{"trigger-sampling-request", map[string]any{"prompt": "Say something."}, "a sampled answer"},
			} {
				if got := callTool(t, session, call.tool, call.arguments); !strings.Contains(got, call.want) {
					t.Errorf("%s gave %q, want %q", call.tool, got, call.want)
				}
			}
			wantNoGuardActivity(t, m.Machine)
		})
	}
}

// callForToken calls the test server's only tool, which returns the ID of the access token that it received.
const callForToken = `echo '{"jsonrpc":"2.0","id":1,"method":"initialize",` +
	`"params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"token_id"}}' |
			mcpm run demo/remote 2>/dev/null | grep '"id":2'`

func TestRealIssuerSignsInRefreshesAndRevokes(t *testing.T) {
	const lifetime, served, refused = 4 * time.Second, `"result"`, "mcpm login remote"
	m := newIsolatedMachine(t)
	provider, _ := filepath.Abs("../issuer/oidc-provider.cjs")
	url := m.start(m.command("exec node '" + provider + "' 4"))
	want := func(script, text string, times int) string {
		t.Helper()
		output := m.mustRun(script)
		if strings.Count(output, text) != times {
			t.Fatalf("want %s %d times in:\n%s", text, times, output)
		}
		return output
	}
	m.apply(url, "")
	want(callForToken, refused, 1)
	want("mcpm login remote", "Signed in", 1)
	last := want(callForToken, served, 1)

	// The issuer ends the whole grant if a refresh token is used twice.
	for range 2 {
		time.Sleep(lifetime)
		replies := want("for _ in $(seq 20); do "+callForToken+" & done; wait", served, 20)
		if strings.Contains(replies, last) {
			t.Fatalf("the token was not renewed:\n%s", replies)
		}
		last = want(callForToken, served, 1)
	}

	want("cp -a ~/.local ~/copy && mcpm logout remote", "Its tokens are revoked", 1)
	want(callForToken, refused, 1)
	want("cp -a ~/copy/. ~/.local && "+callForToken, refused, 1)
}
