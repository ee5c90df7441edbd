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
	"mcpm/testscripts/registry"
	"mcpm/testscripts/scratch"
)

var (
	thorough = flag.Bool("thorough", false, "kill 1,000 applies, and try every size of disk and many more races")
	seed     = flag.Uint64("seed", 1, "seeds the moments of kills and races")
)

func rounds(usually, ifThorough int) int {
	if *thorough {
		return ifThorough
	}
	return usually
}

const mishapClients = `
stack "demo" {}
client "claude-code" { scope = "user" }
client "codex" {}
client "cursor" {}
client "goose" {}
`

// From the early stack to the late one, entries are created, updated, adopted and deleted, a pin leaves the lock,
// and a tree is installed.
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

// foreignFiles each have an entry that is left alone and one that is adopted.
var foreignFiles = files{
	".claude.json": `{"numStartups": 3, "mcpServers": {"db": {"command": "db"}, "theirs": {"command": "x"}}}`,
	".config/goose/config.yaml": "# mine\nextensions:\n  db: {type: stdio, name: db, cmd: db}\n  theirs:\n    type: " +
		"stdio # mine\n    cmd: x\n",
	"project/.codex/config.toml": "model = \"x\" # mine\n\n[mcp_servers.db]\ncommand = " +
		"\"db\"\n\n[mcp_servers.theirs]\ncommand = \"x\"\n",
	"project/.cursor/mcp.json": "{\r\n  // mine\r\n  \"mcpServers\": {\"db\": {\"command\": \"db\"}, \"theirs\": " +
		"{\"command\": \"x\"},}\r\n}\r\n",
}

// mishap is a machine that is about to apply the late stack, again and again, while something real goes wrong.
type mishap struct {
	*scratch.Machine
	t             *testing.T
	before, after files
	saved         string
	// took is how long an undisturbed apply takes.
	took time.Duration
}

// start is how a machine stands before its apply.
type start string

const (
	// applied has the early stack applied, and both stacks' pins in the lock.
	applied start = "applied"
	// cloned has only the lock.
	cloned start = "cloned"
	// unlocked has nothing, so the apply resolves, captures and writes the lock.
	unlocked start = "unlocked"
)

func newMishap(t *testing.T, from start) *mishap {
	t.Helper()
	packages := registry.Start(registry.Options{})
	t.Cleanup(packages.Close)
	for _, name := range []string{"old", "new"} {
		err := scratch.Publish(packages, scratch.Manifest{Name: name, Version: "1.0.0"}, time.Unix(0, 0), name)
		if err != nil {
			t.Fatal(err)
		}
	}
	m := &mishap{Machine: scratch.New(t, bin), t: t, saved: filepath.Join(t.TempDir(), "home")}
	m.Write(".npmrc", "registry="+packages.URL+"\n")
	for name, content := range foreignFiles {
		m.Write(name, content)
	}
	if from != unlocked {
		m.Write("project/stack.hcl", mishapClients+earlyServers+`server "new" { source = "npm:new" }`)
		m.Mcpm("lock")
	}
	if from == applied {
		m.Mcpm("apply", "--auto-approve", "--target", "server.old", "--target", "server.docs", "--target",
			`client.cursor["old"]`,
			"--target", `client.codex["old"]`, "--target", `client.goose["old"]`, "--target", `client.claude-code["old"]`,
			"--target", `client.cursor["docs"]`,
			"--target", `client.codex["docs"]`, "--target", `client.goose["docs"]`, "--target", `client.claude-code["docs"]`)
	}
	m.Write("project/stack.hcl", mishapClients+lateServers)
	m.remove(".local/share/mcpm/store", ".local/share/mcpm/cache")
	if from != applied {
		m.remove(".local")
	}
	m.before = outsideState(t, m.Machine)
	m.must(os.CopyFS(m.saved, os.DirFS(m.Home)))
	began := time.Now()
	m.Mcpm("apply", "--auto-approve")
	m.took, m.after = time.Since(began), outsideState(t, m.Machine)
	return m
}

func (m *mishap) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func (m *mishap) path(name string) string { return filepath.Join(m.Home, name) }

func (m *mishap) remove(names ...string) {
	m.t.Helper()
	for _, name := range names {
		m.must(disk.RemoveTree(m.path(name)))
	}
}

func (m *mishap) apply() *exec.Cmd { return m.Command("mcpm", "apply", "--auto-approve") }

func (m *mishap) reset() {
	m.t.Helper()
	m.remove(".")
	m.restore()
}

func (m *mishap) restore() {
	m.t.Helper()
	m.must(os.CopyFS(m.Home, os.DirFS(m.saved)))
}

// inTransaction reports whether a journal is open.
func (m *mishap) inTransaction() bool {
	journals, _ := filepath.Glob(m.path(".local/share/mcpm/checkouts/*/journal.json"))
	return len(journals) > 0
}

// mustBeWhole holds each file to its old or its new bytes, and reports whether any has changed.
func (m *mishap) mustBeWhole(when string) (changed bool) {
	m.t.Helper()
	now := outsideState(m.t, m.Machine)
	for _, name := range slices.Concat(slices.Collect(maps.Keys(m.before)), slices.Collect(maps.Keys(m.after))) {
		if now[name] != m.before[name] && now[name] != m.after[name] {
			m.t.Fatalf("%s, %s is neither the old nor the new:\n%s\nnew:\n%s", when, name, now[name], m.after[name])
		}
		changed = changed || now[name] != m.before[name]
	}
	return changed
}

// mustFailCleanly checks an apply that the machine has refused something.
func (m *mishap) mustFailCleanly(when, output string, status int, causes ...string) {
	m.t.Helper()
	if status != 1 || !slices.ContainsFunc(causes, func(cause string) bool { return strings.Contains(output, cause) }) {
		m.t.Fatalf("%s: exit status %d, want 1 and one of %q in:\n%s", when, status, causes, output)
	}
	if m.mustBeWhole(when) && !m.inTransaction() {
		m.t.Fatalf("%s, files have changed and no journal is left to undo that:\n%s", when, output)
	}
}

// mustConverge runs one apply. Only the record can tell destroy what was adopted, so that checks the record.
func (m *mishap) mustConverge(when string) {
	m.t.Helper()
	run := func(args ...string) {
		m.t.Helper()
		if output, status := m.Run(m.Command("mcpm", args...)); status != 0 {
			m.t.Fatalf("%s, %s: exit status %d\n%s", when, args[0], status, output)
		}
	}
	run("apply", "--auto-approve")
	outsideState(m.t, m.Machine).mustEqual(m.t, m.after, when+" and an apply")
	run("plan", "--offline", "--detailed-exitcode")
	run("destroy", "--auto-approve")
	for name, content := range foreignFiles {
		if got := m.Read(name); got != content {
			m.t.Fatalf("%s, an apply and a destroy, %s is:\n%s\nwant:\n%s", when, name, got, content)
		}
	}
}
