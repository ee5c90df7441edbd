package client

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpm/plan/resource"
	"mcpm/providers/clients"
	"mcpm/providers/secrets"
	"mcpm/providers/state"
	"mcpm/spec/stack"
)

func TestDiffOfOneEntry(t *testing.T) {
	const (
		ours    = `{"command": "mcpm", "args": ["run", "demo/notes"]}`
		edited  = `{"command": "mcpm", "args": ["run", "demo/notes", "--loud"]}`
		foreign = `{"command": "notes-mcp"}`
	)
	path := filepath.Join(t.TempDir(), "mcp.json")
	dialect := state.Dialect{Client: "cursor", Scope: stack.ScopeProject}
	entry := state.Entry{
		Clients: []string{"cursor"}, Value: clients.Entry{Command: Command, Args: runArgs("demo", "notes")},
	}
	adopted := entry
	adopted.Adopted = secrets.Sealed("the original")
	record := func(entry *state.Entry) state.Record {
		r := state.NewRecord("/project", "demo")
		r.Files[path] = state.File{Dialect: dialect, InRepo: true, Entries: map[string]state.Entry{}}
		if entry != nil {
			r.Files[path].Entries["notes"] = *entry
		}
		return r
	}
	otherStack := Owner{Root: "/other", Stack: "other", Entry: state.Entry{Value: clients.Entry{Command: "notes-mcp"}}}
	for name, test := range map[string]struct {
		desired, applied *state.Entry
		inFile           string
		owners           []Owner
		want             string
	}{
		"new":                              {desired: &entry, want: "create"},
		"unchanged":                        {desired: &entry, applied: &entry, inFile: ours},
		"committed, in a fresh clone":      {desired: &entry, inFile: ours},
		"edited by the user":               {desired: &entry, applied: &entry, inFile: edited, want: "update drift"},
		"removed by the user":              {desired: &entry, applied: &entry, want: "create drift"},
		"the user's own":                   {desired: &entry, inFile: foreign, want: "adopt"},
		"the user's own, and not declared": {inFile: foreign},
		"another stack's": {
			desired: &entry, inFile: foreign, owners: []Owner{otherStack}, want: "entry-conflict",
		},
		"no longer declared":                {applied: &entry, inFile: ours, want: "delete"},
		"committed, and no longer declared": {inFile: ours, want: "delete"},
		"adopted, and no longer declared":   {applied: &adopted, inFile: ours, want: "delete restores-adopted"},
		"replaced, and no longer declared":  {applied: &entry, inFile: foreign, want: "entry-changed"},
	} {
		t.Run(name, func(t *testing.T) {
			text := `{"mcpServers": {}}`
			if test.inFile != "" {
				text = `{"mcpServers": {"notes": ` + test.inFile + `}}`
			}
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			files, err := readFiles(record(nil).Files)
			if err != nil {
				t.Fatal(err)
			}
			k := Kind{files: files, owners: map[string]Owners{path: {"notes": test.owners}}}
			c := resource.NewComparison(resource.Desired{Record: record(test.desired)},
				resource.Observed{Applied: record(test.applied)}, resource.Selection{})
			k.Diff(c)
			var got []string
			for _, entryChange := range c.Result.Changes {
				got = append(got, string(entryChange.Action))
				for _, reason := range entryChange.Reasons {
					got = append(got, string(reason))
				}
			}
			for _, found := range c.Result.Findings {
				got = append(got, fmt.Sprint(found.Rule))
			}
			if !slices.Equal(got, strings.Fields(test.want)) {
				t.Errorf("got %q, want %q", got, test.want)
			}
			if edits := len(c.Result.Files) > 0; edits != (len(c.Result.Changes) > 0) {
				t.Errorf("the plan has %d changes, but edits %d files", len(c.Result.Changes), len(c.Result.Files))
			}
		})
	}
}
