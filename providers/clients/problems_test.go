package clients

import (
	"strings"
	"testing"

	"mcpm/spec/stack"
)

func projectSource(id string) Source {
	client, _ := Lookup(id)
	return client.SourceAt(stack.ScopeProject, client.FirstProjectFile("/project"))
}

func TestProblemsNameTheKeyAndTheCorrection(t *testing.T) {
	for _, c := range []struct{ client, text, want string }{
		{
			"cursor", `{"mcpServers": {"a": {"command": "x", "env": {"MAX": 500}}}}`,
			`"MAX" in "env" is not a string; put its value in quotes`,
		},
		{"cursor", `{"mcpServers": {"a": {"command": "x", "env": {"MAX": null}}}}`, `"MAX" in "env" has no value`},
		{"cursor", `{"mcpServers": {"a": {"command": "x", "args": ["-p", 80]}}}`, `item 2 of "args" is not a string`},
		{"cursor", `{"mcpServers": {"a": {"command": "x", "args": "-y b"}}}`, `"args" is not a list`},
		{"cursor", `{"mcpServers": {"a": {"command": ["x", "y"]}}}`, `"command" is not a string; write it as one text`},
		{
			"cursor", `{"mcpServers": {"a": {"command": "x", "environment": {"A": "b"}}}}`,
			`"environment"; rename it to "env"`,
		},
		{"cursor", `{"mcpServers": {"a": {"serverUrl": "https://example.com"}}}`, `"serverUrl"; rename it to "url"`},
		{"cursor", `{"mcpServers": {"a": {"command": "x", "url": "https://example.com"}}}`, `both "command" and "url"`},
		{
			"claude-code", `{"mcpServers": {"a": {"url": "https://example.com"}}}`,
			`no "type"; add one with the value "http"`,
		},
		{
			"opencode", `{"mcp": {"a": {"type": "local", "command": ["x"], "env": {"A": "b"}}}}`,
			`"env"; rename it to "environment"`,
		},
		{
			"opencode", `{"mcp": {"a": {"type": "local", "command": ["x"], "args": ["y"]}}}`,
			`move its items into the list "command"`,
		},
		{"opencode", `{"mcp": {"a": {"type": "stdio", "command": ["x"]}}}`, `set that to "local"`},
		{"codex", "[mcp_servers.a]\nurl = 'https://example.com'\nheaders = {A = 'b'}", `rename it to "http_headers"`},

		{"cursor", `{"mcpServers": {"a": {"command": "x", "env": {"A": "b"}, "environment": {"A": "b"}}}}`, ""},
		{"gemini-cli", `{"mcpServers": {"a": {"httpUrl": "https://example.com", "timeout": 5}}}`, ""},
		{"zed", `{"context_servers": {"a": {"command": {"path": "x", "args": []}}}}`, ""},
		{"zed", `{"context_servers": {"a": {"settings": {"key": 1}}}}`, ""},
	} {
		listed, err := projectSource(c.client).List([]byte(c.text))
		if err != nil || len(listed) != 1 {
			t.Fatalf("List(%s) = %v, %v; want one server", c.text, listed, err)
		}
		if got := strings.Join(listed[0].Problems, "\n"); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: got %q, want %q", c.text, got, c.want)
		}
	}
}

func TestServersThatAClientIgnores(t *testing.T) {
	const servers = `{"a": {"command": "x"}}`
	for _, c := range []struct{ client, text, want string }{
		{
			"vscode", `{"mcpServers": ` + servers + `}`,
			`under "mcpServers", and Visual Studio Code reads only those under "servers"`,
		},
		{"vscode", `{"mcp": {"servers": ` + servers + `}}`, `under "mcp.servers"`},
		{"cursor", `{"servers": ` + servers + `}`, `under "servers"`},
		{"cursor", `{"mcpServers": {"mcpServers": ` + servers + `}}`, `under "mcpServers.mcpServers"`},
		{"cursor", `{"mcpServers": {}, "a": {"command": "x"}}`, "at its top level"},
		{"claude-code", servers, "at its top level"},
		{"opencode", `{"mcpServers": ` + servers + `}`, `under "mcpServers"`},
		{"codex", "[mcpServers.a]\ncommand = 'x'", `under "mcpServers"`},

		{"copilot-cli", servers, ""},
		{"vscode", `{"inputs": [{"id": "a", "type": "command", "command": "x"}], "servers": ` + servers + `}`, ""},
		{"opencode", `{"mcp": {"servers": ` + servers + `}, "formatter": ` + servers + `}`, ""},
		{"gemini-cli", `{"mcp": {"excluded": ["a"]}, "tools": {"command": "x"}}`, ""},
		{"cursor", `{"mcpServers": {"mcp": {"command": "x", "env": {"url": "y"}}}}`, ""},
	} {
		got := projectSource(c.client).MisplacedServers([]byte(c.text))
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s, %s: got %q, want %q", c.client, c.text, got, c.want)
		}
	}
}

func TestServersAtTheTopLevelAreEditedThere(t *testing.T) {
	const text = `{"a": {"command": "x", "tools": ["read"]}, "b": {"command": "y"}}`
	listed, err := projectSource("claude-code").List([]byte(text))
	if err != nil || len(listed) != 2 || listed[0].Reader != "copilot-cli" {
		t.Fatalf("List = %+v, %v; want two servers that copilot-cli reads", listed, err)
	}
	got := mustEdit(t, copilotCLI.project.format, text, EditOptions{}, set("a", runFiles))
	if strings.Contains(got, "mcpServers") || !strings.Contains(got, `"acme/files"`) ||
		!strings.Contains(got, `"tools"`) {
		t.Errorf("the edited file is %s, want its servers still at the top level", got)
	}
}

func TestAnEntryCanAskForAWithheldVariable(t *testing.T) {
	entry := runFiles
	entry.Env = geminiFormat.ForwardingEnv([]string{"TOKEN"})
	got := mustEdit(t, &geminiFormat, "{}", EditOptions{}, set("a", entry))
	if !strings.Contains(got, `"TOKEN": "${TOKEN}"`) {
		t.Errorf("the edited file is %s, want it to forward TOKEN", got)
	}
	entry.Env["OTHER"] = "${TOKEN}"
	if _, err := geminiFormat.Normalize(entry); err == nil {
		t.Error("a variable under another name was accepted")
	}
}
