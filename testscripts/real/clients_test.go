//go:build real

package real

import (
	"fmt"
	"os"
	"regexp"
	"testing"

	"mcpm/testscripts/scratch"
)

// modelStub starts an imitation of a model's API, which prints and refuses every request.
const modelStub = `
node -e 'http.createServer((q, r) => q.on("end", () => r.writeHead(400).end()).pipe(process.stdout, {end: false}))
	.listen(8099, "127.0.0.1", () => fs.writeFileSync(process.env.TMPDIR + "/stub", ""))' &
until test -e "$TMPDIR/stub"; do sleep 0.1; done; rm "$TMPDIR/stub"
`

// The clients' list commands always exit with status 0, so each case checks the client's output.
var realClients = []struct{ id, script, started string }{
	{"claude-code", "claude mcp list", `files: \S*mcpm run demo/files - . Connected`},
	{"codex", modelStub + `log=$TMPDIR/codex.log; : >$log
		{ printf '%s\n' '{"id":1,"method":"initialize","params":{"clientInfo":{"name":"test","version":"0"}}}' \
			'{"method":"initialized"}' \
			'{"id":2,"method":"thread/start","params":{"cwd":"'"$PWD"'","ephemeral":true}}'
		  until grep -Eq '"status":"(ready|failed)"' $log; do sleep 0.2; done
		} | codex app-server >$log; cat $log`, `"name":"files",[^{}]*"status":"ready"`},
	{"copilot-cli",
		modelStub +
			`NO_PROXY=127.0.0.1 COPILOT_OFFLINE=true COPILOT_PROVIDER_BASE_URL=http://127.0.0.1:8099/v1 \
			COPILOT_MODEL=mock copilot -p hi --output-format json`,
		`files-read_text_file`},
	{"gemini-cli", "gemini mcp list", `files: \S*mcpm run demo/files \(stdio\) - Connected`},
	{"opencode", "opencode mcp list", `files \S*connected`},
}

func TestRealClientsStartTheServer(t *testing.T) {
	if os.Getenv("MCPM_TEST_CLIENTS") == "" {
		t.Fatal(`MCPM_TEST_CLIENTS does not name the clients' folder; run "make test-real"`)
	}
	m := onlineMachine(t)
	m.Run(m.Command("git", "init", "-q"))
	trustProject(m)
	for _, scope := range []string{"project", "user"} {
		stack := `stack "demo" {}` + filesServer
		for _, client := range realClients {
			stack += fmt.Sprintf("client %q { scope = %q }\n", client.id, scope)
		}
		m.Write("project/stack.hcl", stack)
		m.Mcpm("apply", "--auto-approve")
		for _, client := range realClients {
			t.Run(scope+"/"+client.id, func(t *testing.T) {
				output, _ := m.Run(withoutNetwork(m, client.script))
				if !regexp.MustCompile(client.started).MatchString(output) {
					t.Errorf("no match for %s in:\n%.4000s", client.started, output)
				}
			})
		}
		// The clients' own changes to their files must not count as drift.
		m.Mcpm("plan", "--detailed-exitcode")
	}
}

func trustProject(m *scratch.Machine) {
	m.Write(".claude.json", fmt.Sprintf(`{"projects":{%q:{"hasTrustDialogAccepted":true}}}`, m.Project))
	m.Write(".claude/settings.json", `{"enableAllProjectMcpServers":true}`)
	m.Write(".codex/config.toml", fmt.Sprintf(`model = "mock"
model_provider = "mock"

[model_providers.mock]
name = "mock"
base_url = "http://127.0.0.1:8099/v1"

[projects.%q]
trust_level = "trusted"
`, m.Project))
	m.Write(".copilot/config.json", fmt.Sprintf(`{"trustedFolders":[%q]}`, m.Project))
	m.Write(".gemini/trustedFolders.json", fmt.Sprintf(`{%q:"TRUST_FOLDER"}`, m.Project))
}
