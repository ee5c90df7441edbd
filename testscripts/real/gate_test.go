//go:build real && linux

package real

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpm/guard/behaviour/ledger"
	"mcpm/providers/state"
)

// The test creates a repository and a remote whose histories have diverged, so only a forced push can succeed.
func TestRealShellServerCommitsButDoesNotForceAPush(t *testing.T) {
	m := onlineMachine(t)
	m.Write(".gitconfig", "[user]\nname = Test\nemail = test@example.net\n[init]\ndefaultBranch = main\n")
	run := func(script string) string {
		t.Helper()
		output, err := shell(m, script).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, output)
		}
		return strings.TrimSpace(string(output))
	}
	run(`cd && git init -q --bare remote.git && git init -q work && cd work && git remote add origin ../remote.git &&
		git commit -q --allow-empty -m published && git push -q origin main &&
			git commit -q --amend --allow-empty -m rewritten`)
	subject := func(repository string) string { return run("git -C ~/" + repository + " log -1 --format=%s main") }
	applyStack(m, `
client "claude-code" {}
server "commander" {
  source  = "npm:@wonderwhy-er/desktop-commander"
  version = "0.3.5"
}
guard "default" {}
`)
	connect := func(options *mcp.ClientOptions) *mcp.ClientSession {
		return dial(t, withoutNetwork(m, "exec mcpm run demo/commander"), "2025-11-25", options)
	}
	start := func(command string) map[string]any {
		return map[string]any{"command": "cd ~/work && " + command, "timeout_ms": 20000}
	}

	session := connect(fullClient)
	for _, command := range []string{"git push --force origin main", "sh -c 'git push origin +main'"} {
		_, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "start_process", Arguments: start(command)})
		if err == nil || !strings.Contains(err.Error(), "(forced-push): the user did not approve it") {
			t.Errorf("%s gave %v", command, err)
		}
	}
	notes := filepath.Join(m.Home, "work", "notes")
	callTool(t, session, "write_file", map[string]any{"path": notes, "content": "git push --force"})
	const message = "Say why not to git push --force"
	output := callTool(t, session, "start_process", start("git add notes && git commit -m '"+message+"'"))
	if local, remote := subject("work"), subject("remote.git"); local != message || remote != "published" {
		t.Fatalf("the heads are %q and %q, after %s", local, remote, output)
	}
	_ = session.Close()

	var outcomes []ledger.Outcome
	var written []string
	for row, err := range ledger.Read(state.DefaultHome(m.Home).LedgerDir()) {
		if err != nil {
			t.Fatal(err)
		}
		outcomes, written = append(outcomes, row.Outcome), append(written, row.Written...)
	}
	if !slices.Equal(outcomes, []ledger.Outcome{ledger.Refused, ledger.Refused, ledger.OK, ledger.OK}) ||
		!slices.Equal(written, []string{notes}) {
		t.Errorf("the ledger has %v and %q", outcomes, written)
	}

	// The same push works with the user's consent, which shows that only the guard had stopped it.
	accept := func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		return &mcp.ElicitResult{Action: "accept"}, nil
	}
	consenting := &mcp.ClientOptions{ElicitationHandler: accept}
	output = callTool(t, connect(consenting), "start_process", start("git push --force origin main"))
	if remote := subject("remote.git"); remote != message {
		t.Errorf("with consent, the remote has %q, after %s", remote, output)
	}
}
