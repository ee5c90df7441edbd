package clients

import (
	"maps"

	"mcpm/spec/stack"
)

// testingT holds the methods that testing.T and rapid.T have in common.
type testingT interface {
	Helper()
	Fatalf(format string, args ...any)
}

var (
	runFiles = Entry{Command: "mcpm", Args: []string{"run", "acme/files"}}
	withEnv  = Entry{
		Command: "/opt/my tools/mcpm", Args: []string{"run", "acme/other"}, Env: map[string]string{"MCPM_HOME": "/data"},
	}
	remote = Entry{
		URL: "https://mcp.example.com/mcp", Transport: stack.TransportHTTP, Headers: map[string]string{"X-Team": "demo"},
	}
)

func formatOf(t testingT, id string) *Format {
	t.Helper()
	c, ok := Lookup(id)
	if !ok {
		t.Fatalf("no client %q", id)
	}
	return c.Format(stack.ScopeUser)
}

func mustParse(t testingT, f *Format, text string) *Document {
	t.Helper()
	d, err := f.Parse([]byte(text))
	if err != nil {
		t.Fatalf("Parse: %v\n%s", err, text)
	}
	return d
}

func mustEdit(t testingT, f *Format, text string, opts EditOptions, edits ...Edit) string {
	t.Helper()
	result, err := mustParse(t, f, text).Edit(edits, opts)
	if err != nil {
		t.Fatalf("Edit: %v\nedits: %+v\n%s", err, edits, text)
	}
	return string(result)
}

func set(name string, e Entry) Edit {
	return Edit{Name: name, Entry: &e}
}
func remove(name string) Edit { return Edit{Name: name} }

func wantText(t testingT, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("got:\n%s\nwant:\n%s\nquoted:\n%q\n%q", got, want, got, want)
	}
}

func wantEntries(t testingT, f *Format, text string, want map[string]Entry) {
	t.Helper()
	if got := mustParse(t, f, text).Entries(); !maps.EqualFunc(got, want, Entry.Equal) {
		t.Fatalf("entries are\n%+v\nwant\n%+v\nin:\n%s", got, want, text)
	}
}

// addAndRemove adds two entries, updates one, and removes them one at a time.
func addAndRemove(t testingT, f *Format, text string) string {
	t.Helper()
	before := mustParse(t, f, text)
	want := before.Entries()
	want["new-a"], want["new-b"] = withEnv, runFiles
	text = mustEdit(t, f, text, EditOptions{}, set("new-a", runFiles), set("new-b", runFiles))
	text = mustEdit(t, f, text, EditOptions{}, set("new-a", withEnv))
	wantEntries(t, f, text, want)
	opts := EditOptions{DropEmptyRoot: !before.HasRoot()}
	return mustEdit(t, f, mustEdit(t, f, text, opts, remove("new-a")), opts, remove("new-b"))
}

// adoptAndRestore replaces an entry, updates it, and puts the original back.
func adoptAndRestore(t testingT, f *Format, text, name string) string {
	t.Helper()
	fragment := mustParse(t, f, text).Fragment(name)
	text = mustEdit(t, f, text, EditOptions{}, set(name, runFiles))
	text = mustEdit(t, f, text, EditOptions{}, set(name, withEnv))
	return mustEdit(t, f, text, EditOptions{}, Edit{Name: name, Fragment: fragment})
}
