//go:build real && linux

package real

import (
	_ "embed"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"mcpm/guard/marker"
	"mcpm/testscripts/scratch"
)

//go:embed model.cjs
var model string

// Each client is allowed to run any command, so that only the hook can stop one.
const claudeSession = `ANTHROPIC_BASE_URL=http://127.0.0.1:8099 ANTHROPIC_API_KEY=none ` +
	`CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 claude --allowedTools Bash,Write`

const (
	codexSession  = "codex exec --model gpt-5.5 --sandbox danger-full-access --dangerously-bypass-hook-trust"
	geminiSession = "GOOGLE_GEMINI_BASE_URL=http://127.0.0.1:8099 GEMINI_API_KEY=none " +
		"gemini --yolo --model gemini-2.5-flash -p"
	copilotSession = "COPILOT_OFFLINE=true COPILOT_PROVIDER_TYPE=anthropic COPILOT_MODEL=mock " +
		"COPILOT_PROVIDER_BASE_URL=http://127.0.0.1:8099 copilot --allow-all -p"
)

var hookedClients = []struct{ name, id, scope, session string }{
	{"claude-code asks", "claude-code", "project", claudeSession + " --permission-mode default -p"},
	{"claude-code denies", "claude-code", "user", claudeSession + " --permission-mode dontAsk -p"},
	{"codex", "codex", "project", codexSession},
	{"gemini-cli", "gemini-cli", "project", geminiSession},
}

// newHookedProject applies a stack that gives a client both hooks.
func newHookedProject(t *testing.T, id, scope string) *scratch.Machine {
	t.Helper()
	m := scratch.New(t, bin)
	trustProject(m)
	m.Write("model.cjs", model)
	m.Write(".gemini/settings.json",
		`{"security":{"auth":{"selectedType":"gemini-api-key"}},"privacy":{"usageStatisticsEnabled":false}}`)
	m.Write("project/stack.hcl", fmt.Sprintf(
		"stack \"demo\" {}\nclient %q {\nscope = %q\nhooks = true\nanchor = true\n}\n", id, scope))
	m.Mcpm("apply", "--auto-approve")
	return m
}

// sessionScript starts a client whose model asks for the commands.
func sessionScript(client, commands string) string {
	return fmt.Sprintf(`node ../model.cjs %s &
		until test -e "$TMPDIR/listening"; do sleep 0.05; done; rm "$TMPDIR/listening"
		NO_PROXY=127.0.0.1 timeout -s KILL 40 env %s "Reword the latest commit message" </dev/null`, commands, client)
}

func TestRealClientsObeyTheHook(t *testing.T) {
	if os.Getenv("MCPM_TEST_CLIENTS") == "" {
		t.Fatal(`MCPM_TEST_CLIENTS does not name the clients' folder; run "make test-real"`)
	}
	for _, client := range hookedClients {
		t.Run(client.name, func(t *testing.T) {
			m := newHookedProject(t, client.id, client.scope)
			run := func(script string) string {
				t.Helper()
				output, status := m.Run(withoutNetwork(m, script))
				if status != 0 {
					t.Fatalf("%s: exit status %d\n%.4000s", script, status, output)
				}
				return output
			}
			session := func(commands string) string { return run(sessionScript(client.session, commands)) }
			published := func() string { return strings.TrimSpace(run("git -C ../remote log --format=%s main")) }
			run(`git init -q --bare ../remote && git init -qb main && git add . && git commit -qm first &&
			git push -q ../remote main`)

			const push = `"git push -f ../remote main"`
			output := session(`"git commit --amend -m second" ` + push)
			code := regexp.MustCompile(`told: .*\(forced-push\).*mcpm guard accept (\w+)`).FindStringSubmatch(output)
			if local := run("git log --format=%s"); code == nil || local != "second\n" || published() != "first" {
				t.Fatalf("the project has %q and the remote %q after:\n%.6000s", local, published(), output)
			}
			anchors := m.Read(".local/share/mcpm/guard/anchors.json")
			if !strings.Contains(anchors, client.id) || strings.Contains(anchors, "commit") {
				t.Errorf("the anchors are %s", anchors)
			}

			run(`echo yes | script -qec "mcpm guard accept ` + code[1] + `" /dev/null`)
			if output := session(push); published() != "second" {
				t.Errorf("the approved push did not happen:\n%.6000s", output)
			}

			hidden := marker.NewIssuer().MarkerFor("credential-in-result", []byte("value"))
			output = session(`"plain<A=1" "marked<A=` + hidden + `"`)
			written := run("ls")
			if !strings.Contains(output, "(redaction-marker)") || !strings.Contains(written, "plain") ||
				strings.Contains(written, "marked") {
				t.Errorf("the project has %q after:\n%.6000s", written, output)
			}
			m.Mcpm("plan", "--detailed-exitcode")
		})
	}
}

// Codex shows the line only on its interactive screen.
func TestRealClientsShowThatTheStackHasChanged(t *testing.T) {
	for id, session := range map[string]string{
		"claude-code": claudeSession + " --output-format stream-json --verbose -p", "gemini-cli": geminiSession,
	} {
		t.Run(id, func(t *testing.T) {
			m := newHookedProject(t, id, "project")
			m.Write("project/stack.hcl", m.Read("project/stack.hcl")+`server "pulled" { command = ["cat"] }`)
			output, _ := m.Run(withoutNetwork(m, "git init -q\n"+sessionScript(session, `"true"`)))
			if !strings.Contains(output, "stack has changes that are not applied here") {
				t.Errorf("the client did not show the line:\n%.6000s", output)
			}
		})
	}
}

// hideMcpm makes mcpm a program that cannot run, for the rest of a script that has its own mount namespace.
const hideMcpm = `mount --bind /dev/null "$(command -v mcpm)" && ! mcpm version 2>/dev/null || exit` + "\n"

func TestRealATeammateWithoutMcpmKeepsTheirShell(t *testing.T) {
	for _, client := range []struct{ name, id, session string }{
		{"copilot-cli", "claude-code", copilotSession}, {"codex", "codex", codexSession},
		{"gemini-cli", "gemini-cli", geminiSession},
	} {
		t.Run(client.name, func(t *testing.T) {
			m := newHookedProject(t, client.id, "project")
			command := withoutNetwork(m, `unshare --mount sh -c "$STORY" && ls`)
			command.Env = append(command.Env,
				"STORY=git init -q\n"+hideMcpm+sessionScript(client.session, `"touch it-ran"`))
			if output, status := m.Run(command); status != 0 || !regexp.MustCompile(`(?m)^it-ran$`).MatchString(output) {
				t.Errorf("exit status %d, and the command did not run:\n%.6000s", status, output)
			}
		})
	}
}

func TestRealCopilotObeysTheHookOfClaudeCode(t *testing.T) {
	m := newHookedProject(t, "claude-code", "project")
	output, _ := m.Run(withoutNetwork(m, "git init -q\n"+sessionScript(copilotSession, `"git push -f ../remote main"`)))
	if !regexp.MustCompile(`told: .*\(forced-push\)`).MatchString(output) {
		t.Errorf("the push was not refused:\n%.6000s", output)
	}
}

func TestRealPowerShellRunsTheHookWithAndWithoutMcpm(t *testing.T) {
	m := newHookedProject(t, "claude-code", "project")
	m.Write("event.json", `{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"git push -f"}}`)
	line := regexp.MustCompile(`"(mcpm hook [^"]*)"`).FindStringSubmatch(m.Read("project/.claude/settings.json"))[1]
	for path, want := range map[string]string{bin: `"permissionDecision":"deny"`, "/nowhere": "is not recognized"} {
		output, status := m.Run(withoutNetwork(m, fmt.Sprintf(
			`PATH=%s:%s:/usr/bin DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 pwsh -NoProfile -Command '%s' <../event.json`,
			path, os.Getenv("MCPM_TEST_POWERSHELL"), line)))
		if status != 0 || !strings.Contains(output, want) {
			t.Errorf("with PATH=%s, got exit status %d and no %s in:\n%s", path, status, want, output)
		}
	}
}
