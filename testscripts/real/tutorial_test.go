//go:build real && linux

package real

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

// npxEntries returns a client's file. Each server is its name, followed by the arguments of npx and then by any
// NAME=VALUE.
func npxEntries(servers ...string) string {
	var entries []string
	for _, server := range servers {
		words := strings.Fields(strings.ReplaceAll(server, "REF-", "@modelcontextprotocol/server-"))
		args, env := []string{`"-y"`}, []string{}
		for _, word := range words[1:] {
			if name, value, isVariable := strings.Cut(word, "="); isVariable {
				env = append(env, fmt.Sprintf("%q: %q", name, value))
			} else {
				args = append(args, fmt.Sprintf("%q", word))
			}
		}
		entries = append(entries, fmt.Sprintf(`%q: {"command": "npx", "args": [%s], "env": {%s}}`, words[0],
			strings.Join(args, ", "), strings.Join(env, ", ")))
	}
	return `{"mcpServers": {` + strings.Join(entries, ",\n") + "}}\n"
}

// TestRealTutorial follows docs/tutorial.md. Packages are locked with the network, and run without it.
func TestRealTutorial(t *testing.T) {
	m := onlineMachine(t)
	expect := func(output, pattern string) {
		t.Helper()
		if !regexp.MustCompile(pattern).MatchString(output) {
			t.Fatalf("no match for %s in:\n%s", pattern, output)
		}
	}
	offline := func(script string, wantStatus int) string {
		t.Helper()
		output, status := m.Run(withoutNetwork(m, script))
		if status != wantStatus {
			t.Fatalf("%s ended with status %d:\n%s", script, status, output)
		}
		return output
	}
	const token = "ghp_Fake1Fake1Fake1Fake1Fake1Fake1Fake1x"
	m.Write("notes/today.md", "")
	m.Write(".claude.json", npxEntries("memory REF-memory@"+filesVersion,
		"notes REF-filesystem@2025.8.21 "+m.Home+"/notes",
		"thinking REF-sequential-thinking@"+filesVersion, "github REF-github@2025.4.8 GITHUB_PERSONAL_ACCESS_TOKEN="+token))
	m.Write(".cursor/mcp.json", npxEntries("everything REF-everything@"+filesVersion, "playwright @playwright/mcp@0.0.83",
		"context7 @upstash/context7-mcp@4.1.1",
		"gitlab REF-gitlab@2025.4.25 GITLAB_PERSONAL_ACCESS_TOKEN=glpat-Fake1Fake1Fake"))
	m.Write(".config/Claude/claude_desktop_config.json", npxEntries(
		"slack REF-slack@2025.4.25 SLACK_BOT_TOKEN=xoxb-1234567890-FakeFakeFake SLACK_TEAM_ID=T0123",
		"brave REF-brave-search@0.6.2 BRAVE_API_KEY=BSAFake123Fake456Fake789",
		"journal REF-filesystem@2025.8.21 "+m.Home+"/journal",
		"maps REF-google-maps@0.6.2 GOOGLE_MAPS_API_KEY=AIzaFake123Fake456Fake789"))
	before := m.Read(".claude.json")

	m.Mcpm("-g", "import")
	m.Mcpm("-g", "lock")
	if plan := m.Mcpm("-g", "plan"); strings.Count(plan, "\n") > 200 {
		t.Errorf("the plan of twelve servers has more than 200 lines:\n%s", plan)
	}
	expect(offline("mcpm -g apply --offline --auto-approve", 0), `12 adopted`)
	if strings.Contains(m.Read(".claude.json")+m.Read(".config/mcpm/stack.hcl"), token) {
		t.Error("the token is still in a file")
	}
	expect(offline("mcpm call memory read_graph", 0), `"entities"`)

	m.Write("project/stack.hcl", "stack \"acme\" {}\nclient \"cursor\" {}\nguard \"default\" {}\n"+filesServer)
	m.Mcpm("lock")
	offline("mcpm apply --frozen --offline --auto-approve && git init -q && git add . && git commit -qm stack", 0)
	expect(offline("mcpm status", 0), `(?s)stack, "acme".*files +\S+ +ok.*personal.*journal +\S+ +failed.*slack +\S+ +ok`)

	expect(offline("mcpm disable files && mcpm call files && git status --porcelain", 0), `offers no tools.\n$`)

	expect(offline("mcpm logs journal", 0), `ENOENT.*journal`)
	if err := os.Mkdir(m.Home+"/journal", 0o755); err != nil {
		t.Fatal(err)
	}
	expect(offline("mcpm call journal list_allowed_directories", 0), `/journal`)

	expect(m.Mcpm("-g", "outdated"), `change the version of server.notes`)
	stack := regexp.MustCompile(`(server "notes" [^}]*?)2025.8.21`).
		ReplaceAllString(m.Read(".config/mcpm/stack.hcl"), "${1}"+filesVersion)
	m.Write(".config/mcpm/stack.hcl", stack)
	expect(m.Mcpm("-g", "lock", "--upgrade", "server.notes"), `(?s)2025.8.21 → `+filesVersion+`.*~ tool read_`)
	expect(offline("mcpm -g apply --offline --auto-approve && mcpm -g status", 0), `notes +`+filesVersion+` +ok`)

	offline("mcpm -g destroy --auto-approve", 0)
	if after := m.Read(".claude.json"); after != before {
		t.Errorf("destroy left:\n%s\nwant:\n%s", after, before)
	}
}
