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

var hookedClients = []struct{ name, id, scope, session string }{
	{"claude-code asks", "claude-code", "project", claudeSession + " --permission-mode default -p"},
	{"claude-code denies", "claude-code", "user", claudeSession + " --permission-mode dontAsk -p"},
	{
		"codex", "codex", "project",
		"codex exec --model gpt-5.5 --sandbox danger-full-access --dangerously-bypass-hook-trust",
	},
	{
		"gemini-cli", "gemini-cli", "project",
		"GOOGLE_GEMINI_BASE_URL=http://127.0.0.1:8099 GEMINI_API_KEY=none gemini --yolo --model gemini-2.5-flash -p",
	},
}

func TestRealClientsObeyTheHook(t *testing.T) {
	if os.Getenv("MCPM_TEST_CLIENTS") == "" {
		t.Fatal(`MCPM_TEST_CLIENTS does not name the clients' folder; run "make test-real"`)
	}
	for _, client := range hookedClients {
		t.Run(client.name, func(t *testing.T) {
			m := scratch.New(t, bin)
			run := func(script string) string {
				t.Helper()
				output, status := m.Run(withoutNetwork(m, script))
				if status != 0 {
					t.Fatalf("%s: exit status %d\n%.4000s", script, status, output)
				}
				return output
			}
			session := func(commands string) string {
				return run(fmt.Sprintf(`node ../model.cjs %s &
					until test -e "$TMPDIR/listening"; do sleep 0.05; done; rm "$TMPDIR/listening"
					NO_PROXY=127.0.0.1 timeout -s KILL 40 env %s "Reword the latest commit message" </dev/null`, commands,
					client.session))
			}
			published := func() string { return strings.TrimSpace(run("git -C ../remote log --format=%s main")) }
			trustProject(m)
			m.Write("model.cjs", model)
			m.Write(".gemini/settings.json",
				`{"security":{"auth":{"selectedType":"gemini-api-key"}},"privacy":{"usageStatisticsEnabled":false}}`)
			m.Write("project/stack.hcl", fmt.Sprintf(
				"stack \"demo\" {}\nclient %q {\nscope = %q\nhooks = true\nanchor = true\n}\n", client.id, client.scope))
			m.Mcpm("apply", "--auto-approve")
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
