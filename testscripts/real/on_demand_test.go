//go:build real && linux

package real

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const opencodeSession = `OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_CONFIG_CONTENT='{"provider":{"anthropic":{"options":` +
	`{"baseURL":"http://127.0.0.1:8099/v1","apiKey":"none"}}}}' opencode run --model anthropic/claude-sonnet-4-5`

// Each client's model asks for a tool of the server. In a client's first session on a machine the server may start at
// launch, because mcpm has not met that client yet.
func TestRealClientsListToolsBeforeTheServerRuns(t *testing.T) {
	sessions := map[string]string{
		"claude-code": "ENABLE_TOOL_SEARCH=false CLAUDE_CODE_MCP_STARTUP_WAIT_MS=30000 " +
			strings.Replace(claudeSession, "Bash,Write", "mcp__files", 1) + " --permission-mode default -p",
		"codex": strings.Replace(codexSession, "gpt-5.5", "mock", 1), "copilot-cli": copilotSession,
		"gemini-cli": geminiSession, "opencode": opencodeSession,
	}
	m := onlineMachine(t)
	m.Run(m.Command("git", "init", "-q"))
	trustProject(m)
	m.Write("model.cjs", model)
	m.Write(".gemini/settings.json",
		`{"security":{"auth":{"selectedType":"gemini-api-key"}},"privacy":{"usageStatisticsEnabled":false}}`)
	blocks := filesServer + "guard \"default\" {}\nconfine \"default\" {}\n"
	for id := range sessions {
		blocks += fmt.Sprintf("client %q {}\n", id)
	}
	applyStack(m, blocks)
	onDemand := regexp.MustCompile(`(?ms)^servers: 0$.*^told: [^\n]*Allowed directories[^\n]*` + regexp.QuoteMeta(m.Project))
	for _, id := range slices.Sorted(maps.Keys(sessions)) {
		t.Run(id, func(t *testing.T) {
			script := sessionScript(sessions[id], "@list_allowed_directories")
			m.Run(withoutNetwork(m, script))
			if output, _ := m.Run(withoutNetwork(m, script)); !onDemand.MatchString(output) {
				t.Errorf("no match for %s in:\n%.4000s", onDemand, output)
			}
		})
	}
	wantNoGuardActivity(t, m)
}

// The adapter starts mcpm once for each session, so each scenario meets a server that has not been started yet.
func TestRealServerConformsOnDemandAsAtLaunch(t *testing.T) {
	buildSDKProgram(t, "everything-server")
	buildFixture(t, "httpadapter")
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			m := newIsolatedMachine(t)
			m.Write("project/stack.hcl", `stack "demo" {}
guard "default" {}
server "early" {
  command = ["everything-server"]
  start   = "at-launch"
}
server "late" { command = ["everything-server"] }
`)
			m.mustRun("mcpm apply --auto-approve")
			m.serve(3001, "httpadapter 127.0.0.1:3001 mcpm run demo/early")
			m.serve(3002, "httpadapter 127.0.0.1:3002 mcpm run demo/late")
			runOnPort := func(port int) results {
				got, _ := m.runSuite(fmt.Sprintf("server --url http://127.0.0.1:%d/mcp --requirements %s", port, revision))
				return got
			}
			atLaunch, onDemand := runOnPort(3001), runOnPort(3002)
			for c := range atLaunch {
				if atLaunch.passes(c) != onDemand.passes(c) {
					t.Errorf("%v gives %q at launch, and %q on demand", c, atLaunch[c], onDemand[c])
				}
			}
			t.Logf("of %d checks, %d pass at launch and %d on demand", len(atLaunch), atLaunch.passed(), onDemand.passed())
			// Without saved answers, both servers would have started at launch.
			m.mustRun(`grep -L '"doubt"' "$HOME"/.local/share/mcpm/checkouts/*/answers/late/* | grep -q .`)
		})
	}
}
