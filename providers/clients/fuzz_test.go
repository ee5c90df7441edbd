package clients

import (
	"errors"
	"strings"
	"testing"

	gotoml "github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"mcpm/spec/diag"
)

func FuzzJSON(f *testing.F) {
	f.Add(`{"mcpServers": {"a": {"command": "x", "args": ["\u00e9"], "env": {"A": "b"}}, /* c */ "b": 1,}, ` +
		`"n": -1.5e3} // d`)
	f.Add("{\r\n\t\"mcpServers\": {\r\n\t\t// c\r\n\t}\r\n}")
	f.Fuzz(func(t *testing.T, text string) {
		for _, result := range tryAllEdits(t, formatOf(t, "cursor"), text) {
			// hujson, the reference parser, needs UTF-8 in comments and a line break after the last comment.
			if _, err := hujson.Parse([]byte(strings.ToValidUTF8(result, "?") + "\n")); err != nil {
				t.Fatalf("%v in %q", err, result)
			}
		}
	})
}

func FuzzTOML(f *testing.F) {
	f.Add("a = [1, {b = 2}]\n[mcp_servers.a] # c\ncommand = 'x'\nenv.A = \"b\"\n[[t]]\n[mcp_servers.a.tools]\n")
	f.Add("mcp_servers = { a = { command = 'x', env.A = 'b' }, b = 1 }")
	f.Add("mcp_servers.a.command = '''x'''\r\n[mcp_servers.b.env]\r\nd = 1979-05-27\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		valid := func(text string) bool { return gotoml.Unmarshal([]byte(text), &map[string]any{}) == nil }
		for _, result := range tryAllEdits(t, formatOf(t, "codex"), text) {
			if valid(text) && !valid(result) {
				t.Fatalf("%q became the invalid %q", text, result)
			}
		}
	})
}

func FuzzYAML(f *testing.F) {
	f.Add("k: &k v\nextensions:\n  a: # c\n    cmd: *k\n    args: [x, 'y']\n    envs: {A: !!str 1}\n  b: |\n    " +
		"text\n...\n")
	f.Add("%YAML 1.1\n---\nmcpServers:\n- &a\n  name: a\n- <<: *a\n  name: b\n- {name: c}\n")
	f.Add("{extensions: {a: {}}, mcpServers: [{name: a}]}")
	f.Fuzz(func(t *testing.T, text string) {
		tryAllEdits(t, formatOf(t, "goose"), text)
		tryAllEdits(t, formatOf(t, "continue"), text)
	})
}

// tryAllEdits makes every kind of edit, and returns the resulting files. An edit may be refused, but a successful edit
// must leave the other entries unchanged.
func tryAllEdits(t *testing.T, f *Format, text string) (results []string) {
	d, err := f.Parse([]byte(text))
	if err != nil {
		if _, ok := errors.AsType[*SyntaxError](err); !ok {
			t.Fatalf("error = %v, want a *SyntaxError", err)
		}
		return nil
	}
	edits := []Edit{set("new", withEnv)}
	for name := range d.Entries() {
		edits = append(edits, set(name, withEnv), remove(name), Edit{Name: name, Fragment: d.Fragment(name)})
	}
	for _, edit := range edits {
		result, err := d.Edit([]Edit{edit}, EditOptions{DropEmptyRoot: true})
		if err != nil {
			continue
		}
		want := d.Entries()
		if edit.Entry != nil {
			want[edit.Name] = withEnv
		} else if edit.Entry == nil && edit.Fragment == "" {
			delete(want, edit.Name)
		}
		wantEntries(t, f, string(result), want)
		results = append(results, strings.TrimPrefix(string(result), diag.BOM))
	}
	return results
}
