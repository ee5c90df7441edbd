//go:build real && linux

package real

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
)

func TestRealProposedBlocksLetTheSessionRunAgain(t *testing.T) {
	m := onlineMachine(t)
	applyStack(m, filesServer+`
client "claude-code" {}
server "commander" {
  source  = "npm:@wonderwhy-er/desktop-commander"
  version = "0.3.5"
}
guard "default" {}
`)
	m.Write("project/src/keep", "")
	hostile := filepath.Join(m.Project, "src", `<img src=x onerror="document.title=1">.txt`)
	work := func() {
		files := dial(t, withoutNetwork(m, "exec mcpm run demo/files"), "2025-11-25", fullClient)
		callTool(t, files, "write_file", map[string]any{"path": hostile, "content": "hello"})
		callTool(t, files, "read_text_file", map[string]any{"path": hostile})
		_ = files.Close()
		commander := dial(t, withoutNetwork(m, "exec mcpm run demo/commander"), "2025-11-25", fullClient)
		commit := "cd " + m.Project +
			" && echo more >>notes && git add notes && git -c user.name=t -c user.email=t@example.net commit -m committed"
		output := callTool(t, commander, "start_process", map[string]any{"command": commit, "timeout_ms": 20000})
		if !strings.Contains(output, "1 file changed") {
			t.Fatal(output)
		}
		_ = commander.Close()
	}
	if output, status := m.Run(shell(m, "git init -q")); status != 0 {
		t.Fatal(output)
	}
	work()
	m.Mcpm("status") // This command fails if the guard is withholding a tool.

	var report struct{ Proposal string }
	if err := json.Unmarshal([]byte(m.Mcpm("report", "--format", "json")), &report); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`allow_tools = ["read_text_file", "write_file"]`, `allow_tools = ["start_process"]`, `["${path.root}/src"]`,
	} {
		if !strings.Contains(report.Proposal, want) {
			t.Errorf("no %s in\n%s", want, report.Proposal)
		}
	}
	m.Write("project/stack.hcl", m.Read("project/stack.hcl")+report.Proposal)
	if output, status := m.Run(withoutNetwork(m, "mcpm apply --offline --auto-approve")); status != 0 ||
		strings.Contains(output, "confined-start") {
		t.Fatal(output)
	}
	work()
	m.Mcpm("status")

	// A real browser checks that the HTML report escapes the hostile file name.
	m.Write("report.html", m.Mcpm("report", "--format", "html"))
	// Chromium uses /tmp, because a socket's path in the test's folder would be too long.
	chromium := "TMPDIR=/tmp chromium --headless --disable-gpu --no-first-run --disable-background-networking " +
		"--disable-component-update --user-data-dir=$HOME/browser"
	// The test is root in its namespace, and Chromium's own sandbox does not run as root.
	page, _ := withoutNetwork(m, chromium+" --no-sandbox --dump-dom file://$HOME/report.html").Output()
	if dom := string(page); !strings.Contains(dom, "<title>mcpm report</title>") ||
		!strings.Contains(dom, "<rect width=") || strings.Contains(dom, "<img") ||
		!strings.Contains(dom, `&lt;img src=x onerror="document.title=1"&gt;.txt`) {
		t.Errorf("the page is\n%s", dom)
	}
}
