//go:build real && linux

package real

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// secretFiles generates files that hold made-up credentials and a setting "debug" that is false.
type secretFiles struct {
	*rand.Rand
	// secrets holds each line of the credentials in the latest file.
	secrets []string
}

func (g *secretFiles) text(length int) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[g.IntN(len(alphabet))]
	}
	text[1], text[length/2] = '7', '3'
	g.secrets = append(g.secrets, string(text))
	return string(text)
}

func (g *secretFiles) credential(multiline bool) string {
	switch kind := g.IntN(7); {
	case kind == 0 && multiline:
		lines := []string{"-----BEGIN " + "PRIVATE KEY-----"}
		for range 2 + g.IntN(24) {
			lines = append(lines, g.text(64))
		}
		return strings.Join(append(lines, g.text(24), "-----END "+"PRIVATE KEY-----"), "\n")
	case kind == 1:
		return "sk-ant-api03-" + g.text(90)
	case kind == 2:
		return "postgres://app:" + g.text(14) + "@db.internal:5432/app"
	case kind == 3:
		return "eyJ" + g.text(20) + ".eyJ" + g.text(60) + "." + g.text(43)
	case kind == 4:
		return "glpat-" + g.text(20)
	}
	return "ghp_" + g.text(36)
}

func (g *secretFiles) file() string {
	g.secrets = nil
	quoted := func(text string) string {
		encoded, _ := json.Marshal(text) //nolint:errchkjson // Encoding a string cannot fail.
		return string(encoded)
	}
	plain := func(text string) string { return text }
	formats := []struct {
		open, entry, debug, separator, end string
		encode                             func(string) string
		multiline                          bool
	}{
		{"{", `"key%d": %s`, `"debug": false`, ", ", "}", quoted, true},
		{"{\n", `  "key%d": %s`, `  "debug": false`, ",\n", "\n}\n", quoted, true},
		{"# café ☕\n", "KEY%d=%s", "debug=false", "\n", "\n", plain, false},
		{"[app]\n", "key%d = %s", "debug = false", "\n", "", quoted, true},
		{
			"app:\n", "  key%d: |\n    %s", "  debug: false", "\n", "\n",
			func(text string) string { return strings.ReplaceAll(text, "\n", "\n    ") }, true,
		},
		{"", "const key%d = `%s`;", "const debug = false;", "\n\n", "\n", plain, true},
		{"#!/bin/sh\n", "tool%d --token %s", "tool --debug false", " && ", "\n", quoted, false},
		{"\uFEFF# Notes\n\n", "Key %d:\n\n%s", "The debug switch is false.", "\n\n", "\n", plain, true},
	}
	f := formats[g.IntN(len(formats))]
	entries := []string{f.debug}
	for i := range 1 + g.IntN(4) {
		entries = append(entries, fmt.Sprintf(f.entry, i, f.encode(g.credential(f.multiline))))
	}
	g.Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
	content := f.open + strings.Join(entries, f.separator) + f.end
	if g.IntN(4) == 0 {
		content = strings.ReplaceAll(content, "\n", "\r\n")
	}
	return content
}

func TestRealFilesKeepTheirCredentials(t *testing.T) {
	const files = 300
	m := onlineMachine(t)
	applyStack(m, `
client "claude-code" {}
guard "default" {}
`+filesServer)
	session := dial(t, withoutNetwork(m, "exec mcpm run demo/files"), "2025-11-25", nil)
	g := &secretFiles{Rand: rand.New(rand.NewPCG(5, 6))}
	call := func(tool string, arguments map[string]any) (*mcp.CallToolResult, error) {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
		shown, _ := json.Marshal(result) //nolint:errchkjson // The result was decoded from JSON, so it encodes.
		for _, secret := range g.secrets {
			if strings.Contains(string(shown), secret) {
				t.Fatalf("%s %v shows a credential: %s", tool, arguments, shown)
			}
		}
		return result, err
	}
	switchOn := func(text string) string { return strings.Replace(text, "false", "true", 1) }
	firstMarker := regexp.MustCompile(`\[redacted[^\]]*\]`)
	ways := map[string]func(path, shown string) (string, map[string]any){
		"a whole write": func(path, shown string) (string, map[string]any) {
			return "write_file", map[string]any{"path": path, "content": switchOn(shown)}
		},
		"an edit that quotes the markers": func(path, shown string) (string, map[string]any) {
			old := shown[min(strings.Index(shown, "debug"), firstMarker.FindStringIndex(shown)[0]):]
			return "edit_file", map[string]any{
				"path": path, "edits": []any{map[string]any{"oldText": old, "newText": switchOn(old)}},
			}
		},
		"a small edit": func(path, _ string) (string, map[string]any) {
			return "edit_file", map[string]any{
				"path": path, "edits": []any{map[string]any{"oldText": "false", "newText": "true"}},
			}
		},
	}
	intact := map[string]int{}
	for i := range files {
		content, name := g.file(), fmt.Sprintf("project/file%d", i)
		path := filepath.Join(m.Home, name)
		for way, change := range ways {
			m.Write(name, content)
			read, err := call("read_text_file", map[string]any{"path": path})
			if err != nil {
				t.Fatal(err)
			}
			shown, _ := read.StructuredContent.(map[string]any)["content"].(string)
			want := switchOn(content)
			tool, arguments := change(path, shown)
			if tool == "edit_file" {
				want = strings.ReplaceAll(want, "\r\n", "\n") // The server does this to every file that it edits.
			}
			if _, err := call(tool, arguments); err != nil || m.Read(name) != want {
				t.Errorf("after %s, %v:\n%q\nwant\n%q", way, err, m.Read(name), want)
			} else {
				intact[way]++
			}
			_, err = call("write_file", map[string]any{"path": path + ".copy", "content": shown})
			if err == nil || !strings.Contains(err.Error(), "smaller edit") {
				t.Errorf("a copy of %q gave %v", shown, err)
			}
		}
	}
	t.Logf("of %d files, these many are intact: %v", files, intact)
}
