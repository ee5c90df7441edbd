package clients

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const samplesFolder = "../../../shared/data/client-configs"

type sample struct {
	client string
	// names lists the entries, with ! after a malformed one.
	names string
	// inexact is true if adding and removing an entry restores only the file's meaning, not its bytes.
	inexact bool
	// scattered names an entry whose parts are spread over the file, and are joined when it is restored.
	scattered string
	// anchored lists the entries that cannot be removed, since others refer to them.
	anchored string
}

var samples = map[string]sample{
	"claude-code.project.json":    {client: "claude-code", names: "p,r"},
	"claude-code.user.json":       {client: "claude-code", names: "u"},
	"codex.user.toml":             {client: "codex", names: "r,u"},
	"copilot.user.json":           {client: "copilot-cli", names: "r,u"},
	"gemini.rewrite.after.jsonc":  {client: "gemini-cli", names: "q,u"},
	"gemini.user.json":            {client: "gemini-cli", names: "r,u"},
	"opencode.user.jsonc":         {client: "opencode", names: "r,u"},
	"anchors.goose.yaml":          {client: "goose", names: "db,developer!,notes", anchored: "developer,notes"},
	"bom.claude-code.json":        {client: "claude-code", names: "notes"},
	"client-keys.cline.json":      {client: "cline", names: "notes,wiki"},
	"comment-only.vscode.jsonc":   {client: "vscode", inexact: true},
	"comments.vscode.jsonc":       {client: "vscode", names: "notes,wiki"},
	"crlf.claude-desktop.json":    {client: "claude-desktop", names: "Team Notes"},
	"dotted-quoted.codex.toml":    {client: "codex", names: "com.example/notes,dotted", scattered: "com.example/notes"},
	"duplicate-keys.json":         {client: "claude-code", names: "notes"},
	"empty.json":                  {client: "cursor", inexact: true},
	"gemini.rewrite.before.jsonc": {client: "gemini-cli", names: "u"},
	"inline-root.codex.toml":      {client: "codex", names: "notes"},
	"inline-tables.codex.toml":    {client: "codex", names: "notes,wiki"},
	"list.continue.yaml":          {client: "continue", names: "Archive,Team notes", anchored: "Team notes"},
	"minified.cursor.json":        {client: "cursor", names: "notes"},
	"no-root-key.gemini.jsonc":    {client: "gemini-cli"},
	"null-root.json":              {client: "cursor", inexact: true},
	"tabs.vscode.json":            {client: "vscode", names: "com.example/notes"},
	"trailing-commas.zed.jsonc":   {client: "zed", names: "from-an-extension!,notes"},
}

func TestSamples(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(samplesFolder, "*", "*"))
	if err != nil || len(paths) == 0 {
		t.Skipf("no sample files in %s", samplesFolder)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			s, ok := samples[filepath.Base(path)]
			if !ok {
				t.Skip("the samples table does not say which client this file is for")
			}
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			s.check(t, string(data))
		})
	}
}

func (s sample) check(t *testing.T, text string) {
	f := formatOf(t, s.client)
	entries := mustParse(t, f, text).Entries()
	var names []string
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		s.checkEntry(t, text, name)
		if entries[name].Malformed {
			name += "!"
		}
		names = append(names, name)
	}
	wantText(t, strings.Join(names, ","), s.names)

	result := addAndRemove(t, f, text)
	wantEntries(t, f, result, entries)
	if !s.inexact {
		wantText(t, result, text)
	}
}

func (s sample) checkEntry(t *testing.T, text, name string) {
	f := formatOf(t, s.client)
	d := mustParse(t, f, text)
	if slices.Contains(strings.Split(s.anchored, ","), name) {
		if _, err := d.Edit([]Edit{remove(name)}, EditOptions{}); err == nil || !strings.Contains(err.Error(), "anchor") {
			t.Fatalf("removing %s: got %v, want an error about the anchor", name, err)
		}
		return
	}
	restored := adoptAndRestore(t, f, text, name)
	wantEntries(t, f, restored, d.Entries())
	if name != s.scattered {
		wantText(t, restored, text)
	}

	without := mustEdit(t, f, text, EditOptions{}, remove(name))
	wantEntries(t, f, mustEdit(t, f, without, EditOptions{}, Edit{Name: name, Fragment: d.Fragment(name)}), d.Entries())

	for _, e := range []Entry{runFiles, withEnv, remote} {
		if want := d.Entries(); e.URL == "" || len(f.HTTP) > 0 {
			want[name] = e
			wantEntries(t, f, mustEdit(t, f, text, EditOptions{}, set(name, e)), want)
		}
	}
}
