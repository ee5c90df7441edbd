package clients

import (
	"fmt"
	"strings"
	"testing"

	"mcpm/spec/diag"
)

type editCase struct {
	name, client  string
	before, after string
	edits         []Edit
	dropRoot      bool
}

func runEditCases(t *testing.T, cases []editCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			f, opts := formatOf(t, c.client), EditOptions{DropEmptyRoot: c.dropRoot}
			wantText(t, mustEdit(t, f, c.before, opts, c.edits...), c.after)
			if strings.Contains(c.before, "\n") {
				crlf := strings.NewReplacer("\n", "\r\n")
				got := mustEdit(t, f, diag.BOM+crlf.Replace(c.before), opts, c.edits...)
				wantText(t, got, diag.BOM+crlf.Replace(c.after))
			}
		})
	}
}

var (
	bare    = Entry{Command: "x"}
	addBare = []Edit{set("n", bare)}
)

func TestEditJSON(t *testing.T) {
	runEditCases(t, []editCase{
		{
			name: "new file", client: "claude-code", edits: []Edit{set("files", runFiles)},
			after: `{
  "mcpServers": {
    "files": {
      "type": "stdio",
      "command": "mcpm",
      "args": [
        "run",
        "acme/files"
      ]
    }
  }
}
`,
		},
		{
			name: "tabs, and comments after the last entry", client: "cursor", edits: addBare,
			before: "{\n\t\"mcpServers\": {\n\t\t\"a\": {} // mine\n\t\t// more\n\t}\n}",
			after: "{\n\t\"mcpServers\": {\n\t\t\"a\": {}, // mine\n\t\t// more\n\t\t\"n\": {\n\t\t\t\"command\": " +
				"\"x\"\n\t\t}\n\t}\n}",
		},
		{
			name: "minified", client: "cursor", edits: addBare,
			before: `{"big":9007199254740993,"s":"\u00e9\/"}`,
			after:  `{"big":9007199254740993,"s":"\u00e9\/","mcpServers":{"n":{"command":"x"}}}`,
		},
		{
			name: "trailing commas only where the container has them", client: "zed", edits: addBare,
			before: `{ "context_servers": { "a": {}, }, }`,
			after:  `{ "context_servers": { "a": {}, "n": {"command": "x", "args": []}, }, }`,
		},
		{
			name: "null root", client: "cursor", edits: addBare,
			before: `{"mcpServers":null/**/}`, after: `{"mcpServers":{"n":{"command":"x"}}/**/}`,
		},
		{
			name: "only a comment", client: "cursor", edits: addBare,
			before: "// soon",
			after:  "// soon\n{\n  \"mcpServers\": {\n    \"n\": {\n      \"command\": \"x\"\n    }\n  }\n}\n",
		},
		{
			name: "an update keeps the client's keys and drops cwd", client: "cline", edits: []Edit{set("n", runFiles)},
			before: `{"mcpServers":{"n":{"disabled":true,"cwd":"/",` +
				`"command":"x",/*why*/"args":["a"],"env":{"A":"b"},"timeout":60}}}`,
			after: `{"mcpServers":{"n":{"disabled":true,"command":"mcpm",/*why*/"args":["run","acme/files"],"timeout":60}}}`,
		},
		{
			name: "an update that changes nothing", client: "copilot-cli", edits: addBare,
			before: `{"mcpServers":{"n":{"tools":["*"],"type":"local","command":"\u0078","env":{}}}}`,
			after:  `{"mcpServers":{"n":{"tools":["*"],"type":"local","command":"\u0078","env":{}}}}`,
		},
		{
			name: "nested transport", client: "cline", edits: addBare,
			before: `{"mcpServers":{"n":{"transport":{"type":"sse","url":"https://a"},"disabled":false}}}`,
			after:  `{"mcpServers":{"n":{"disabled":false,"type":"stdio","command":"x"}}}`,
		},
		{
			name: "httpUrl", client: "gemini-cli", edits: []Edit{set("n", Entry{URL: "https://b"})},
			before: `{"mcpServers":{"n":{"httpUrl":"https://a","trust":true}}}`,
			after:  `{"mcpServers":{"n":{"trust":true,"type":"http","url":"https://b"}}}`,
		},
		{
			name: "Zed's command object", client: "zed", edits: addBare,
			before: `{"context_servers":{"n":{"command":{"path":"y","args":["a"]},"enabled":false}}}`,
			after:  `{"context_servers":{"n":{"command":"x","enabled":false,"args":[]}}}`,
		},
		{
			name: "an entry updates the fragment that comes with it", client: "cursor",
			edits:  []Edit{{Name: "n", Entry: &bare, Fragment: `"n":{"command":"y","trust":true}`}},
			before: `{"mcpServers":{"z":{}}}`,
			after:  `{"mcpServers":{"z":{},"n":{"command":"x","trust":true}}}`,
		},
		{
			name: "a fragment takes over the keys that were added since", client: "cursor",
			edits:  []Edit{{Name: "n", KeepKeys: true, Fragment: `"n":{"command":"y","trust":true}`}},
			before: `{"mcpServers":{"n":{"command":"x","trust":false,"excludeTools":["a"]}}}`,
			after:  `{"mcpServers":{"n":{"command":"y","trust":false,"excludeTools":["a"]}}}`,
		},
		{
			name: "remove takes all duplicates", client: "cursor", edits: []Edit{remove("n"), remove("absent")},
			before: `{"mcpServers":{"n":1,"a":{},"n":2}}`, after: `{"mcpServers":{"a":{}}}`,
		},
		{
			name: "comments outlive the last entry and keep the root", client: "cursor", edits: []Edit{remove("n")},
			dropRoot: true,
			before:   "{\n  \"mcpServers\": {\n    // above\n    \"n\": {} // beside\n  }\n}\n",
			after:    "{\n  \"mcpServers\": {\n    // above\n    // beside\n  }\n}\n",
		},
		{
			name: "a root that shadows another stays", client: "cursor", edits: []Edit{remove("n")}, dropRoot: true,
			before: `{"mcpServers":{"old":{}},"mcpServers":{"n":{}}}`, after: `{"mcpServers":{"old":{}},"mcpServers":{}}`,
		},
		{
			name: "remove and add at once", client: "cursor", edits: []Edit{remove("a"), remove("b"), set("n", bare)},
			before: `{ "mcpServers": { "a": {}, "b": {} } }`, after: `{ "mcpServers": { "n": {"command": "x"} } }`,
		},
		{
			name: "OpenCode's group is edited in place", client: "opencode",
			edits:  []Edit{set("g", runFiles), set("n", bare)},
			before: `{"mcp":{"servers":{"g":{"type":"local","command":["y"],"disabled":true}}}}`,
			after: `{"mcp":{"servers":{"g":{"type":"local","command":["mcpm","run","acme/files"],"disabled":true}},` +
				`"n":{"type":"local","command":["x"]}}}`,
		},
	})
}

func TestEditTOML(t *testing.T) {
	forwarding := Entry{Command: "x", Env: map[string]string{"A B": "\"\\\n"}, PassEnv: []string{"TOKEN"}}
	runEditCases(t, []editCase{
		{
			name: "new file", client: "codex", edits: []Edit{set("a.b", forwarding), set("r", remote)},
			after: `[mcp_servers."a.b"]
command = "x"
env = { "A B" = "\"\\\n" }
env_vars = ["TOKEN"]

[mcp_servers.r]
url = "https://mcp.example.com/mcp"
http_headers = { X-Team = "demo" }
`,
		},
		{
			name: "next to the other servers", client: "codex", edits: addBare,
			before: "[mcp_servers.a]\ncommand = 'a'\n\n# looks\n[tui]\n",
			after:  "[mcp_servers.a]\ncommand = 'a'\n\n[mcp_servers.n]\ncommand = \"x\"\n\n# looks\n[tui]\n",
		},
		{
			name: "one line a server", client: "codex", edits: addBare,
			before: "[mcp_servers]\n  a = {} # mine\n[tui]",
			after:  "[mcp_servers]\n  a = {} # mine\n  n = { command = \"x\" }\n[tui]",
		},
		{
			name: "inline root", client: "codex", edits: addBare,
			before: "mcp_servers = {}\n", after: "mcp_servers = { n = { command = \"x\" } }\n",
		},
		{
			name: "an update keeps sub-tables and comments", client: "codex", edits: []Edit{set("n", withEnv)},
			before: "[mcp_servers.n]\ncommand = 'x' # why\ncwd = '.'\n\n[mcp_servers.n.env]\nOLD = " +
				"'1'\n\n[mcp_servers.n.tools.t]\nok = true\n",
			after: "[mcp_servers.n]\ncommand = \"/opt/my tools/mcpm\" # why\nargs = [\"run\", \"acme/other\"]\n\n" +
				"[mcp_servers.n.env]\nMCPM_HOME = \"/data\"\n\n[mcp_servers.n.tools.t]\nok = true\n",
		},
		{
			name: "dotted keys", client: "codex", edits: []Edit{set("n", runFiles)},
			before: "mcp_servers.n.command = 'x'\nmodel = 'm'\n",
			after:  "mcp_servers.n.command = \"mcpm\"\nmcp_servers.n.args = [\"run\", \"acme/files\"]\nmodel = 'm'\n",
		},
		{
			name: "an entry that only a sub-table implies", client: "codex", edits: addBare,
			before: "[mcp_servers.n.tools]\nmax = 0x10\n",
			after:  "[mcp_servers.n]\ntools = { max = 0x10 }\ncommand = \"x\"\n",
		},
		{
			name: "a token stays with its host", client: "codex",
			edits: []Edit{set("a", Entry{URL: "https://one/v2"}), set("b", Entry{URL: "https://two"})},
			before: "[mcp_servers]\na = { url = 'https://one', bearer_token_env_var = 'T' }\nb = { url = 'https://one', " +
				"bearer_token_env_var = 'T' }\n",
			after: "[mcp_servers]\na = { url = \"https://one/v2\", bearer_token_env_var = 'T' }\nb = { url = " +
				"\"https://two\" }\n",
		},
		{
			name: "remove a scattered entry", client: "codex", edits: []Edit{remove("n")},
			before: "[mcp_servers.n]\ncommand = 'x'\n\n[tui]\na = 1\n\n[mcp_servers.n.env]\nA = 'b'\n",
			after:  "[tui]\na = 1\n",
		},
		{
			name: "never an empty file", client: "codex", edits: []Edit{remove("n")}, dropRoot: true,
			before: "[mcp_servers.n]\ncommand = 'x'\n", after: "[mcp_servers]\n",
		},
	})
}

func TestEditYAML(t *testing.T) {
	runEditCases(t, []editCase{
		{
			name: "new Goose file", client: "goose", edits: []Edit{set("files", withEnv)},
			after: `extensions:
  files:
    name: files
    description: ""
    enabled: true
    type: stdio
    cmd: "/opt/my tools/mcpm"
    args:
      - run
      - acme/other
    envs:
      MCPM_HOME: /data
`,
		},
		{
			name: "new Continue file", client: "continue", edits: []Edit{set("no", remote)},
			after: `name: mcpm
version: "1.0.0"
schema: v1
mcpServers:
  - name: "no"
    type: streamable-http
    url: "https://mcp.example.com/mcp"
    requestOptions:
      headers:
        X-Team: demo
`,
		},
		{
			name: "lists flush with their key", client: "continue", edits: []Edit{set("f", runFiles)},
			before: "models:\n- a\nmcpServers: [] # none\nrules: []\n",
			after: "models:\n- a\nmcpServers: # none\n- name: f\n  command: mcpm\n  args:\n  - run\n  - " +
				"acme/files\nrules: []\n",
		},
		{
			name: "an update keeps the user's keys and comments", client: "goose", edits: []Edit{set("s", bare)},
			before: "extensions:\n    s:\n        enabled: false\n        name: s\n        description: |\n         " +
				"   # text\n" +
				"        type: stdio\n        cmd: 'y#' # why\n        args: [a]\n        envs: {A: b}\n",
			after: "extensions:\n    s:\n        enabled: false\n        name: s\n        description: |\n         " +
				"   # text\n" +
				"        type: stdio\n        cmd: x # why\n        args: []\n",
		},
		{
			name: "flow style", client: "continue", edits: []Edit{set("a", bare), set("b", bare)},
			before: "{mcpServers: [{name: a, command: it's, cwd: \"],\"}]}\n",
			after:  "{mcpServers: [{name: a, command: x}, {name: b, command: x}]}\n",
		},
		{
			name: "the key on the dash's line goes", client: "continue", edits: []Edit{set("a", bare)},
			before: "mcpServers:\n  - url: u\n    name: a\n", after: "mcpServers:\n  -\n    name: a\n    command: x\n",
		},
		{
			name: "a merged entry is written out", client: "continue", edits: []Edit{set("a", bare)},
			before: "base: &b {cwd: /, connectionTimeout: 5}\nmcpServers:\n  - <<: *b\n    name: a\n",
			after: "base: &b {cwd: /, connectionTimeout: 5}\nmcpServers:\n  - name: a\n    connectionTimeout: 5\n    " +
				"command: x\n",
		},
		{
			name: "comments under a null root", client: "continue", edits: []Edit{set("a", bare)},
			before: "mcpServers:\n  # - name: old\n...\n",
			after:  "mcpServers:\n  # - name: old\n  - name: a\n    command: x\n...\n",
		},
		{
			name: "never an empty file", client: "goose", edits: []Edit{remove("a")}, dropRoot: true,
			before: "extensions:\n  a:\n    cmd: x\n", after: "extensions: {}\n",
		},
	})
}

func TestEditRefuses(t *testing.T) {
	for _, c := range []struct {
		client, text string
		edits        []Edit
		want         string
	}{
		{"goose", "extensions:\n  a: {envs: &e {A: b}}\n  b: {envs: *e}\n", []Edit{set("a", withEnv)}, "anchor"},
		{"goose", "extensions:\n  a: &e {}\n  b: *e\n", []Edit{remove("a")}, "anchor"},
		{"goose", "all: &all {a: {}}\nextensions: *all\n", addBare, "write it out plainly"},
		{"codex", "mcp_servers = { a.command = 'x' }\n", addBare, "write it out plainly"},
		{"opencode", "", []Edit{set("servers", bare)}, "rename the server"},
		{"cursor", "", []Edit{set("${x}", bare)}, "the name holds"},
		{"cursor", "", []Edit{set("n", bare), remove("n")}, "edited twice"},
		{"cursor", "", []Edit{{Name: "n", Fragment: `"n": {}}, "other": {`}}, "other parts of the file"},
		{"continue", "", []Edit{{Name: "n", Fragment: "- name: m"}}, "would not read back"},
		{"codex", "", []Edit{{Name: "n", Fragment: "nonsense"}}, "by hand"},
	} {
		_, err := mustParse(t, formatOf(t, c.client), c.text).Edit(c.edits, EditOptions{})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s, %q: got %v, want an error with %q", c.client, c.text, err, c.want)
		}
	}
}

func TestFragmentFitsAnotherLayout(t *testing.T) {
	for client, layouts := range map[string][]string{
		"codex": {
			"[mcp_servers.s]\ncommand = 'a'\n[mcp_servers.s.env]\nA = '1'\n",
			"[mcp_servers]\ns = { command = 'b' }\nt = {}\n",
			"mcp_servers.s.command = 'c'\nmodel = 'm'\n[mcp_servers.s.env]\nC = '3'\n",
			"mcp_servers = { s = { command = 'd' } }\n",
		},
		"goose": {
			"extensions:\n  s:\n    cmd: a\n    args:\n    - one\n",
			"extensions:\n      s:\n         cmd: b\n",
			"extensions: {s: {cmd: c}}\n",
		},
		"continue": {
			"mcpServers:\n- name: s\n  command: a\n", "mcpServers:\n    - name: s\n      command: b\n",
			"mcpServers: [{name: s}]",
		},
		"opencode": {`{"mcp":{"s":{"command":["a"]}}}`, `{"mcp":{"servers":{"s":{"command":["b"]}}}}`},
	} {
		f := formatOf(t, client)
		for _, from := range layouts {
			source := mustParse(t, f, from)
			for _, into := range append(layouts, "") {
				want := mustParse(t, f, into).Entries()
				want["s"] = source.Entries()["s"]
				wantEntries(t, f, mustEdit(t, f, into, EditOptions{}, Edit{Name: "s", Fragment: source.Fragment("s")}), want)
			}
		}
	}
}

func TestEveryClientStartsAndEndsBlank(t *testing.T) {
	for _, c := range All() {
		f := formatOf(t, c.ID)
		text := mustEdit(t, f, "", EditOptions{}, manyEntries(500)...)
		if n := len(mustParse(t, f, text).Entries()); n != 500 || f.IsBlank([]byte(text)) {
			t.Errorf("%s: %d entries, blank: %t; want 500 entries and not blank", c.ID, n, f.IsBlank([]byte(text)))
		}
		text = addAndRemove(t, f, "")
		if text == "" || !f.IsBlank([]byte(text)) {
			t.Errorf("%s: %q is empty or not blank", c.ID, text)
		}
	}
}

func TestFileWithUserContentIsNotBlank(t *testing.T) {
	for _, c := range [][2]string{
		{"cursor", `{"mcpServers": {} /* mine */}`}, {"cursor", `{"theme": "dark"}`}, {"cursor", `{`},
		{"opencode", `{"$schema": "mine"}`}, {"codex", "[mcp_servers] # mine\n"}, {"codex", "mcp_servers = {\n# mine\n}"},
		{"continue", "name: mine\nmcpServers: []\n"}, {"continue", "mcpServers:\n- uses: a/b\n"}, {"goose", "# mine\n"},
	} {
		if formatOf(t, c[0]).IsBlank([]byte(c[1])) {
			t.Errorf("%s: %q counts as blank", c[0], c[1])
		}
	}
}

func manyEntries(n int) []Edit {
	edits := make([]Edit, n)
	for i := range edits {
		edits[i] = set(fmt.Sprint("server-", i), runFiles)
	}
	return edits
}
