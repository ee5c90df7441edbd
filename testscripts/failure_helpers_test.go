//go:build linux || darwin

package testscripts

import (
	"flag"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpm/providers/disk"
	"mcpm/testscripts/npmregistry"
	"mcpm/testscripts/scratch"
)

var (
	thorough = flag.Bool("thorough", false, "kill 1,000 applies, and try every size of disk and many more races")
	seed     = flag.Uint64("seed", 1, "seeds the moments of kills and races")
)

// rounds returns one of two numbers, depending on the -thorough flag.
func rounds(usually, ifThorough int) int {
	if *thorough {
		return ifThorough
	}
	return usually
}

const failureClients = `
stack "demo" {}
client "claude-code" { scope = "user" }
client "codex" {}
client "cursor" {}
client "goose" {}
`

// Going from the early stack to the late one creates, updates, adopts and deletes entries, removes a pin from the
// lock, and installs a package.
const (
	earlyServers = `
server "old" { source = "npm:old" }
server "docs" { url = "https://mcp.example.com/v1" }
`
	lateServers = `
client "vscode" {}
server "new" { source = "npm:new" }
server "theirs" { command = ["cat"] }
server "docs" { url = "https://mcp.example.com/v2" }
`
)

// unmanagedFiles are the clients' files before mcpm touches them. Each has one entry that mcpm leaves alone and one
// that it adopts.
var unmanagedFiles = files{
	".claude.json": `{"numStartups": 3, "mcpServers": {"db": {"command": "db"}, "theirs": {"command": "x"}}}`,
	".config/goose/config.yaml": "# mine\nextensions:\n  db: {type: stdio, name: db, cmd: db}\n  theirs:\n    type: " +
		"stdio # mine\n    cmd: x\n",
	"project/.codex/config.toml": "model = \"x\" # mine\n\n[mcp_servers.db]\ncommand = " +
		"\"db\"\n\n[mcp_servers.theirs]\ncommand = \"x\"\n",
	"project/.cursor/mcp.json": "{\r\n  // mine\r\n  \"mcpServers\": {\"db\": {\"command\": \"db\"}, \"theirs\": " +
		"{\"command\": \"x\"},}\r\n}\r\n",
}

// failureMachine applies the late stack repeatedly from the same starting state, while a test causes a real
// failure.
type failureMachine struct {
	*scratch.Machine
	t             *testing.T
	before, after files
	// saved is a copy of the home folder, from which each round starts.
	saved string
	// applyTime is how long an undisturbed apply takes.
	applyTime time.Duration
}

// startingState is the state of a machine before its apply.
type startingState string

const (
	// applied means that the early stack is applied, and that the lock has the pins of both stacks.
	applied startingState = "applied"
	// cloned means that the lock exists and nothing is applied.
	cloned startingState = "cloned"
	// unlocked means that there is no lock, so the apply resolves packages, captures tools and writes the lock.
	unlocked startingState = "unlocked"
)

func newFailureMachine(t *testing.T, from startingState) *failureMachine {
	t.Helper()
	packages := npmregistry.Start(npmregistry.Options{})
	t.Cleanup(packages.Close)
	for _, name := range []string{"old", "new"} {
		err := scratch.Publish(packages, scratch.Manifest{Name: name, Version: "1.0.0"}, time.Unix(0, 0), name)
		if err != nil {
			t.Fatal(err)
		}
	}
	m := &failureMachine{Machine: scratch.New(t, bin), t: t, saved: filepath.Join(t.TempDir(), "home")}
	m.Write(".npmrc", "registry="+packages.URL+"\n")
	for name, content := range unmanagedFiles {
		m.Write(name, content)
	}
	if from != unlocked {
		m.Write("project/stack.hcl", failureClients+earlyServers+`server "new" { source = "npm:new" }`)
		m.Mcpm("lock")
	}
	if from == applied {
		m.Mcpm("apply", "--auto-approve", "--target", "server.old", "--target", "server.docs", "--target",
			`client.cursor["old"]`,
			"--target", `client.codex["old"]`, "--target", `client.goose["old"]`, "--target", `client.claude-code["old"]`,
			"--target", `client.cursor["docs"]`,
			"--target", `client.codex["docs"]`, "--target", `client.goose["docs"]`, "--target", `client.claude-code["docs"]`)
	}
	m.Write("project/stack.hcl", failureClients+lateServers)
	m.remove(".local/share/mcpm/store", ".local/share/mcpm/cache")
	if from != applied {
		m.remove(".local")
	}
	m.before = filesOutsideMcpmHome(t, m.Machine)
	m.must(os.CopyFS(m.saved, os.DirFS(m.Home)))
	began := time.Now()
	m.Mcpm("apply", "--auto-approve")
	m.applyTime, m.after = time.Since(began), filesOutsideMcpmHome(t, m.Machine)
	return m
}

func (m *failureMachine) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func (m *failureMachine) path(name string) string { return filepath.Join(m.Home, name) }

func (m *failureMachine) remove(names ...string) {
	m.t.Helper()
	for _, name := range names {
		m.must(disk.RemoveTree(m.path(name)))
	}
}

func (m *failureMachine) apply() *exec.Cmd { return m.Command("mcpm", "apply", "--auto-approve") }

func (m *failureMachine) reset() {
	m.t.Helper()
	m.remove(".")
	m.restore()
}

func (m *failureMachine) restore() {
	m.t.Helper()
	m.must(os.CopyFS(m.Home, os.DirFS(m.saved)))
}

// inTransaction reports whether a journal is open.
func (m *failureMachine) inTransaction() bool {
	journals, _ := filepath.Glob(m.path(".local/share/mcpm/checkouts/*/journal.json"))
	return len(journals) > 0
}

// mustBeOldOrNew checks that each file has either its old or its new bytes, and reports whether any file has
// changed.
func (m *failureMachine) mustBeOldOrNew(when string) (changed bool) {
	m.t.Helper()
	now := filesOutsideMcpmHome(m.t, m.Machine)
	for _, name := range slices.Concat(slices.Collect(maps.Keys(m.before)), slices.Collect(maps.Keys(m.after))) {
		if now[name] != m.before[name] && now[name] != m.after[name] {
			m.t.Fatalf("%s, %s is neither the old nor the new:\n%s\nnew:\n%s", when, name, now[name], m.after[name])
		}
		changed = changed || now[name] != m.before[name]
	}
	return changed
}

// mustFailCleanly checks that an apply failed for one of the causes, and left a journal if it changed any file.
func (m *failureMachine) mustFailCleanly(when, output string, status int, causes ...string) {
	m.t.Helper()
	if status != 1 || !slices.ContainsFunc(causes, func(cause string) bool { return strings.Contains(output, cause) }) {
		m.t.Fatalf("%s: exit status %d, want 1 and one of %q in:\n%s", when, status, causes, output)
	}
	if m.mustBeOldOrNew(when) && !m.inTransaction() {
		m.t.Fatalf("%s, files have changed and no journal is left to undo that:\n%s", when, output)
	}
}

// mustRecover checks that one more apply reaches the wanted state. It then checks the applied record with a
// destroy, which needs the record to restore adopted entries.
func (m *failureMachine) mustRecover(when string) {
	m.t.Helper()
	run := func(args ...string) {
		m.t.Helper()
		if output, status := m.Run(m.Command("mcpm", args...)); status != 0 {
			m.t.Fatalf("%s, %s: exit status %d\n%s", when, args[0], status, output)
		}
	}
	run("apply", "--auto-approve")
	filesOutsideMcpmHome(m.t, m.Machine).mustEqual(m.t, m.after, when+" and an apply")
	run("plan", "--offline", "--detailed-exitcode")
	run("destroy", "--auto-approve")
	for name, content := range unmanagedFiles {
		if got := m.Read(name); got != content {
			m.t.Fatalf("%s, an apply and a destroy, %s is:\n%s\nwant:\n%s", when, name, got, content)
		}
	}
}
