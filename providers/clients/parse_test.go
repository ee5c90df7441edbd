package clients

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"mcpm/spec/stack"
)

func TestSyntaxErrors(t *testing.T) {
	var aliasBomb, manyKeys strings.Builder
	aliasBomb.WriteString("a0: &a0 [x, x]\n")
	for i := 1; i < 40; i++ {
		fmt.Fprintf(&aliasBomb, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for i := range 2001 {
		fmt.Fprintf(&manyKeys, "k%d: 1\n", i)
	}
	for _, c := range []struct{ client, text, want string }{
		{"cursor", "{\n  \"é\": hunter2\n}", "line 2, column 8: expected a value"},
		{"cursor", "\ufeff{\"a\": \"hunter2\" \"b\"}", "line 1, column 17: expected a comma or }"},
		{"cursor", `{"a": "C:\hunter2"}`, "line 1, column 10: a string has an unknown escape"},
		{"cursor", "{\"a\": \"hunter2\n}", "line 1, column 15: a string holds a line break"},
		{"cursor", `{"a": {`, "line 1, column 8: the file ends too early"},
		{"cursor", `{} hunter2`, "line 1, column 4: expected the end"},
		{"cursor", `{} /* hunter2`, "line 1, column 4: this comment is never closed"},
		{"cursor", "{} // \u2028hunter2", "line 1, column 7: a comment holds a line separator"},
		{"cursor", `["hunter2"]`, "line 1, column 1: expected an object"},
		{"cursor", "\x00\x00\x00\x00", "line 1, column 1: expected an object"},
		{"cursor", "{\n\"mcpServers\": [\"hunter2\"]}", "line 2, column 15: mcpServers must be a map"},
		{"cursor", "\xff\xfe{\x00}\x00", "line 1, column 1: the file is UTF-16"},
		{"cursor", "{\x00}\x00", "line 1, column 1: the file is UTF-16"},
		{"cursor", `{"a":` + strings.Repeat("[", 1e6), "line 1, column 261: values are nested more than 256"},
		{"codex", "a = 1\nb = hunter2\n", "line 2, column 5: this is not valid TOML"},
		{"codex", "[hunter2]\n[hunter2]\n", "line 2, column 1: this key or table is defined twice"},
		{"codex", "a = 1\nb = 2026-13-01\n", "line 2, column 1: this key has an invalid number or date"},
		{"codex", "mcp_servers = 'hunter2'", "line 1, column 15: mcp_servers must be a map"},
		{"codex", "\n[[mcp_servers]]", "line 2, column 1: mcp_servers must be a map"},
		{"codex", strings.Repeat("a.", 1e5) + "a = 1", "line 1, column 513: values are nested more than 256"},
		{"goose", "a: 1\r\n# c\r\nb: \"hunter2\r\n", "line 3, column 4: this is not valid YAML"},
		{"goose", "hunter2: 1\nhunter2: 2\n", "line 2, column 1: this is not valid YAML, or repeats a key"},
		{"cursor", "```json\n{}\n```", "a Markdown fence was pasted"},
		{"cursor", "{“hunter2”: 1}", "the line has curly quotes"},
		{"cursor", "{\n<<<<<<< a\n=======\n>>>>>>> b\n}", "merge conflict markers"},
		{"codex", "a = 1\rb = 2\r", "a line ends in CR alone"},
		{"codex", "a =\u00a0'hunter2'", "the line has a no-break space"},
		{"goose", "a:\u00a0hunter2\nb: 1\n", "the line has a no-break space"},
		{"goose", "a:\n\tb: 1\n", "the line is indented with a tab"},
		{"goose", "a: *hunter2\n", "line 1, column 4: this alias has no anchor"},
		{"goose", "a: 1\n---\nb: 2\n", "line 2, column 1: a second YAML document"},
		{"goose", "---\n---\nb: 2\n", "line 2, column 1: a second YAML document"},
		{"goose", "a: " + strings.Repeat("<", 1e6), "line 1, column 4: more than 256 <"},
		{"goose", "a: \x00", "line 1, column 4: YAML does not allow this control character"},
		{"goose", "hunter2\n", "line 1, column 1: expected a map"},
		{"goose", "a: \xff", "line 1, column 4: the text is not UTF-8"},
		{"goose", "extensions:\n  - hunter2\n", "line 2, column 3: extensions must be a map"},
		{"continue", "mcpServers: {}", "line 1, column 13: mcpServers must be a list"},
		{"goose", aliasBomb.String(), "aliases expand to more than 4 MiB"},
		{"goose", strings.Repeat("k", 257) + ": 1", "line 1, column 1: a key is longer than 256 bytes"},
		{"goose", manyKeys.String(), "line 2001, column 1: a map has more than 2000 keys"},
		{"goose", "a: " + strings.Repeat("[", 1e4), "values are nested more than 32"},
		{"goose", strings.Repeat("- ", 1e4), "values are nested more than 32"},
		{"goose", strings.Repeat("- a\n", 3e4), "more than 50000 YAML tokens"},
		{"goose", strings.Repeat("\n", 2<<20), "larger than 1 MiB"},
	} {
		_, err := formatOf(t, c.client).Parse([]byte(c.text))
		_, ok := errors.AsType[*SyntaxError](err)
		if !ok || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s, %.40q:\n got %v\nwant %s", c.client, c.text, err, c.want)
		}
	}
}

func TestEntries(t *testing.T) {
	const http, sse = stack.TransportHTTP, stack.TransportSSE
	for _, c := range []struct {
		client, entry string
		want          Entry
	}{
		{"claude-code", `{"command":"x","args":null,"cwd":"/","timeout":5}`, Entry{Command: "x", Cwd: "/"}},
		{"claude-code", `{"type":"streamable-http","url":"u"}`, Entry{URL: "u", Transport: http}},
		{"claude-code", `{"url":"u"}`, Entry{URL: "u", Malformed: true}},
		{"claude-code", `{"type":"http","command":"x"}`, Entry{Command: "x", Malformed: true}},
		{"claude-code", `{"command":"x","args":"a b"}`, Entry{Command: "x", Malformed: true}},
		{
			"claude-code", `{"command":"x","env":{"A":1}}`,
			Entry{Command: "x", Env: map[string]string{"A": ""}, Malformed: true},
		},
		{"claude-code", `{"command":"first","command":"last"}`, Entry{Command: "last"}},
		{"claude-code", `"x"`, Entry{Malformed: true}},
		{"claude-desktop", `{"url":"u"}`, Entry{URL: "u", Malformed: true}},
		{"cline", `{"url":"u"}`, Entry{URL: "u", Transport: sse}},
		{"cline", `{"transport":{"type":"stdio","command":"x"}}`, Entry{Command: "x"}},
		{"cline", `{"command":"x","transport":{"command":"y"}}`, Entry{Command: "y", Malformed: true}},
		{"gemini-cli", `{"httpUrl":"u"}`, Entry{URL: "u", Transport: http}},
		{"gemini-cli", `{"url":"u","httpUrl":"v"}`, Entry{URL: "u", Transport: http, Malformed: true}},
		{"windsurf", `{"url":"u"}`, Entry{URL: "u", Transport: http}},
		{"zed", `{"command":{"path":"x","args":["a"]}}`, Entry{Command: "x", Args: []string{"a"}}},
		{"opencode", `{"type":"local","command":["x","a"]}`, Entry{Command: "x", Args: []string{"a"}}},
	} {
		f := formatOf(t, c.client)
		wantEntries(t, f, fmt.Sprintf(`{%q: {"servers": %s}}`, f.RootKey(), c.entry), map[string]Entry{"servers": c.want})
	}
}

func TestHasRoot(t *testing.T) {
	for _, c := range []struct {
		client, text string
		want         bool
	}{
		{"cursor", "", false}, {"cursor", `{"mcpServers":null}`, false}, {"cursor", `{"mcpServers":{}}`, true},
		{"codex", "a = 1", false}, {"codex", "[mcp_servers]", true}, {"codex", "[mcp_servers.a]", true},
		{"goose", "extensions:", false}, {"goose", "extensions: {}", true},
	} {
		if got := mustParse(t, formatOf(t, c.client), c.text).HasRoot(); got != c.want {
			t.Errorf("%s, %q: HasRoot = %t, want %t", c.client, c.text, got, c.want)
		}
	}
}

func TestYAMLMaySpellFalseInCapitals(t *testing.T) {
	for _, spelling := range []string{"false", "False", "FALSE"} {
		listed, err := Source{format: formatOf(t, "goose")}.List([]byte("extensions: {a: {cmd: b, bundled: " + spelling +
			", enabled: " + spelling + "}}"))
		if err != nil || len(listed) != 1 || !listed[0].Disabled || listed[0].OtherKeys != nil {
			t.Errorf("%s: List = %+v, %v; want one disabled server", spelling, listed, err)
		}
	}
}
