package txn_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpm/apply/txn"
	"mcpm/plan/change"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/addr"
)

// newFiles returns a writer, and a set that updates, creates and removes one file each.
func newFiles(t *testing.T) (writer *txn.Writer, set change.Set, root string) {
	t.Helper()
	root, err := disk.Resolve(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	writeFile(t, root, "updated", "old")
	writeFile(t, root, "removed", "old")
	set.Record = state.NewRecord(root, "demo")
	set.Record.Secrets["token"] = state.Secret{}
	set.Changes = []change.Change{{Address: addr.Secret("token"), Action: change.Create}}
	text := disk.Present([]byte("new"))
	for name, next := range map[string]disk.Content{"updated": text, "folder/created": text, "removed": {}} {
		current, err := disk.Read(filepath.Join(root, name))
		if err != nil {
			t.Fatal(err)
		}
		set.WholeFiles = append(set.WholeFiles, change.WholeFile{Current: current, Next: next, Access: disk.Shared})
	}
	return txn.NewWriter(state.Checkout{Home: state.Home(t.TempDir()), Root: root}, clients.Machine{}), set, root
}

func writeFile(t *testing.T, root, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// wantFiles compares the updated, the created and the removed file, in that order. A missing file is "-".
func wantFiles(t *testing.T, root, want string) {
	t.Helper()
	var got []string
	for _, name := range []string{"updated", "folder/created", "removed"} {
		data, err := os.ReadFile(filepath.Join(root, name))
		if err != nil {
			data = []byte("-")
		}
		got = append(got, string(data))
	}
	if strings.Join(got, " ") != want {
		t.Errorf("the files hold %q, want %q", got, want)
	}
}

func TestRollbackKeepsLaterEdits(t *testing.T) {
	writer, set, root := newFiles(t)
	if err := writer.Commit(t.Context(), set); err != nil {
		t.Fatal(err)
	}
	wantFiles(t, root, "new new -")
	writeFile(t, root, "updated", "edited")
	rollback, err := writer.PlanRollback(nil)
	if err == nil {
		err = writer.CommitRollback(t.Context(), rollback)
	}
	if err != nil {
		t.Fatal(err)
	}
	wantFiles(t, root, "edited - old")
	for name, want := range map[string]bool{"updated": true, "removed": false} {
		if got := rollback.Edited[txn.EntryKey{Path: filepath.Join(root, name)}]; got != want {
			t.Errorf("the file %q is reported as edited: %t, want %t", name, got, want)
		}
	}
	if disk.Exists(filepath.Join(root, "folder")) {
		t.Error("the folder that the apply created is still there")
	}
}

func TestFileChangedAfterThePlanStopsEveryWrite(t *testing.T) {
	writer, set, root := newFiles(t)
	writeFile(t, root, "updated", "edited")
	if err := writer.Commit(t.Context(), set); err == nil || !strings.Contains(err.Error(), "changed after the plan") {
		t.Errorf("got %v, want an error about the changed file", err)
	}
	wantFiles(t, root, "edited - old")
}
