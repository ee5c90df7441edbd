package clients

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpm/spec/diag"
	"mcpm/spec/stack"
)

func TestObstacles(t *testing.T) {
	const (
		other     = `{"mcpServers": {"db": {"command": "other"}}}`
		same      = `{"mcpServers": {"db": {"command": "/bin/mcpm", "args": ["run", "demo/db"]}}}`
		codexOurs = "[mcp_servers.db]\ncommand = 'mcpm'\nargs = ['run', 'demo/db']\n"
		trusted   = "[projects.'ROOT']\ntrust_level = 'trusted'\n"
	)
	type files map[string]string
	for _, c := range []struct {
		name, client string
		scope        stack.Scope
		files        files
		kind         ObstacleKind
		culprit      string
	}{
		{
			"a local entry", "claude-code", "project", files{"~/.claude.json": `{"projects": {"ROOT": ` + other + `}}`},
			Shadowed, "~/.claude.json",
		},
		{
			"another project's entry", "claude-code", "project",
			files{"~/.claude.json": `{"projects": {"/": ` + other + `}}`}, 0, "",
		},
		{"a user's entry loses", "claude-code", "project", files{"~/.claude.json": other}, 0, ""},
		{"a project's entry wins", "cursor", "user", files{".cursor/mcp.json": other}, Shadowed, ".cursor/mcp.json"},
		{"the same server wins", "cursor", "user", files{".cursor/mcp.json": same}, 0, ""},
		{
			"a refused server", "claude-code", "project",
			files{".claude/settings.local.json": `{"disabledMcpjsonServers": ["db"]}`}, SwitchedOff,
			".claude/settings.local.json",
		},
		{
			"a toggle", "claude-code", "user",
			files{"~/.claude.json": `{"projects": {"ROOT": {"disabledMcpServers": ["db"]}}}`}, SwitchedOff, "~/.claude.json",
		},
		{
			"an ignored key", "claude-code", "project",
			files{".mcp.json": `{"mcpServers": {"db": {"command": "mcpm", "disabled": true}}}`}, 0, "",
		},
		{
			"a denial", "claude-code", "project",
			files{"~/.claude/settings.json": `{"deniedMcpServers": [{"serverName": "db"}]}`}, SwitchedOff,
			"~/.claude/settings.json",
		},
		{
			"an allowed name", "claude-code", "project",
			files{".claude/settings.json": `{"allowedMcpServers": [{"serverName": "db"}]}`}, 0, "",
		},
		{
			"an allowed command", "claude-code", "project",
			files{".claude/settings.json": `{"allowedMcpServers": [{"serverCommand": ["mcpm", "run", "demo/db"]}]}`}, 0, "",
		},
		{
			"a name beside a command", "claude-code", "project",
			files{".claude/settings.json": `{"allowedMcpServers": [{"serverName": "db"}, {"serverCommand": ["npx"]}]}`},
			SwitchedOff, ".claude/settings.json",
		},
		{"no trust", "codex", "project", files{"~/.codex/config.toml": ""}, Untrusted, "~/.codex/config.toml"},
		{"trust", "codex", "project", files{"~/.codex/config.toml": trusted}, 0, ""},
		{"a client that is not here", "codex", "project", nil, 0, ""},
		{
			"a merged switch", "codex", "project", files{"~/.codex/config.toml": trusted + codexOurs + "enabled = false"},
			SwitchedOff, "~/.codex/config.toml",
		},
		{
			"an overridden switch", "codex", "project",
			files{
				"~/.codex/config.toml": trusted + codexOurs + "enabled = false",
				".codex/config.toml":   codexOurs + "enabled = true",
			},
			0, "",
		},
		{
			"a merged URL", "codex", "project",
			files{"~/.codex/config.toml": trusted + "[mcp_servers.db]\nurl = 'https://example.com'"}, Shadowed,
			"~/.codex/config.toml",
		},
		{
			"a lone switch", "opencode", "user", files{"opencode.json": `{"mcp": {"db": {"enabled": false}}}`}, SwitchedOff,
			"opencode.json",
		},
		{
			"an exclusion", "gemini-cli", "user", files{".gemini/settings.json": `{"mcp": {"excluded": ["db"]}}`},
			SwitchedOff, ".gemini/settings.json",
		},
		{
			"another allowed name", "gemini-cli", "user", files{"~/.gemini/settings.json": `{"mcp": {"allowed": ["x"]}}`},
			SwitchedOff, "~/.gemini/settings.json",
		},
		{
			"the file of switches", "gemini-cli", "user",
			files{"~/.gemini/mcp-server-enablement.json": `{"db": {"enabled": false}}`}, SwitchedOff,
			"~/.gemini/mcp-server-enablement.json",
		},
		{
			"no question of trust", "gemini-cli", "project",
			files{"~/.gemini/settings.json": `{"security": {"folderTrust": {"enabled": false}}}`}, 0, "",
		},
		{
			"a user's entry in a subfolder", "copilot-cli", "project", files{"~/.copilot/mcp-config.json": other}, Shadowed,
			"~/.copilot/mcp-config.json",
		},
		{
			"a list of switches", "copilot-cli", "user", files{"~/.copilot/settings.json": `{"disabledMcpServers": ["db"]}`},
			SwitchedOff, "~/.copilot/settings.json",
		},
		{
			"another case", "vscode", "user", files{".mcp.json": strings.Replace(other, "db", "DB", 1)}, Shadowed,
			".mcp.json",
		},
		{
			"its own switch", "kiro", "project",
			files{".kiro/settings/mcp.json": `{"mcpServers": {"db": {"command": "mcpm", "disabled": true}}}`}, SwitchedOff,
			".kiro/settings/mcp.json",
		},
	} {
		t.Run(c.client+"/"+c.name, func(t *testing.T) {
			base, err := filepath.EvalSymlinks(t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			m := Machine{OS: "linux", Home: filepath.Join(base, "~"), Getenv: func(string) string { return "" }}
			for name, text := range c.files {
				path := filepath.Join(base, name)
				if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
					t.Fatal(err)
				}
				if err := os.WriteFile(path, []byte(strings.ReplaceAll(text, "ROOT", filepath.ToSlash(base))),
					0o600); err != nil {
					t.Fatal(err)
				}
			}
			client, _ := Lookup(c.client)
			entry := Entry{Command: "mcpm", Args: []string{"run", "demo/db"}}
			got := NewSettingsReader(m, base, base).Obstacle(PlacedEntry{
				client, c.scope, client.Locate(m, c.scope, base), "db", entry,
			})
			if got.Kind != c.kind || c.kind != 0 && got.Path != filepath.Join(base, c.culprit) {
				t.Errorf("got %+v, want kind %d in %s", got, c.kind, c.culprit)
			}
		})
	}
}

func TestRejects(t *testing.T) {
	for _, c := range []struct{ client, text, want string }{
		{"gemini-cli", diag.BOM + "{}", "a byte order mark"},
		{"gemini-cli", "{} // fine", ""},
		{"gemini-cli", `{"a": [1,]}`, "a comma before a closing bracket"},
		{"claude-code", diag.BOM + `{"a": [], "b": "//,]"}`, ""},
		{"claude-code", "{} // not fine", "a comment"},
		{"vscode", diag.BOM + `{"a": 1,} // fine`, ""},
		{"codex", "[mcp_servers.x]\nargs = ['a']", `an invalid entry, "x"`},
		{"codex", "[mcp_servers.x]\nenabled = false", ""},
		{"opencode", `{"mcp": {"x": {"command": "x"}}}`, `an invalid entry, "x"`},
		{"codex", "[mcp_servers.x]\ncommand = 'x'\nenv = { MAX = 5 }", `an invalid entry, "x"`},
	} {
		client, _ := Lookup(c.client)
		var got string
		for _, rejection := range client.Rejects(stack.ScopeUser, mustParse(t, client.Format(stack.ScopeUser), c.text)) {
			got += rejection.Why
		}
		if got != c.want {
			t.Errorf("%s with %q: got %q, want %q", c.client, c.text, got, c.want)
		}
	}
}
