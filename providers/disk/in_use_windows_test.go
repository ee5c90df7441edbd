package disk

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/windows"
)

// heldFile returns a snapshot of a new file with its next content staged, and a handle that shares the file with
// nobody.
func heldFile(t *testing.T) (Snapshot, *os.File) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "folder", "mcp.json")
	writeErr := Write(path, []byte("old"), Private)
	base, readErr := Read(path)
	stageErr := Stage(base, []byte("new"), Private, "tag")
	handle, err := windows.CreateFile(windows.StringToUTF16Ptr(path), windows.GENERIC_WRITE, 0, nil,
		windows.OPEN_EXISTING, 0, 0)
	if err := errors.Join(writeErr, readErr, stageErr, err); err != nil {
		t.Fatal(err)
	}
	file := os.NewFile(uintptr(handle), path)
	t.Cleanup(func() { file.Close() })
	return base, file
}

var fileActions = map[string]func(Snapshot) error{
	"read":                func(s Snapshot) error { _, err := Read(s.Path); return err },
	"write":               func(s Snapshot) error { return Write(s.Path, []byte("new"), Private) },
	"replace":             func(s Snapshot) error { return ReplaceIfUnchanged(s, "tag") },
	"rename":              func(s Snapshot) error { return Rename(StagedPath(s.Path, "tag"), s.Path) },
	"remove":              func(s Snapshot) error { return Remove(s.Path) },
	"remove if unchanged": func(s Snapshot) error { return RemoveIfUnchanged(s, "tag") },
	"remove its folder":   func(s Snapshot) error { return RemoveTree(filepath.Dir(s.Path)) },
}

func TestAFileThatIsOpenForAMomentIsWaitedFor(t *testing.T) {
	for name, action := range fileActions {
		base, file := heldFile(t)
		time.AfterFunc(50*time.Millisecond, func() { file.Close() })
		if err := action(base); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAFileThatStaysOpenIsNamedAsTheCause(t *testing.T) {
	for name, action := range fileActions {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			base, _ := heldFile(t)
			err := Advise(action(base))
			if !errors.Is(err, ErrInUse) || strings.Contains(err.Error(), "free space") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestWhatTheOtherProgramSavesDuringTheWaitIsKept(t *testing.T) {
	base, file := heldFile(t)
	time.AfterFunc(50*time.Millisecond, func() { _, _ = file.WriteString("theirs"); file.Close() })
	err := ReplaceIfUnchanged(base, "tag")
	if content, _ := os.ReadFile(base.Path); !errors.Is(err, ErrChanged) || string(content) != "theirs" {
		t.Errorf("got %v, and the file holds %q", err, content)
	}
}
