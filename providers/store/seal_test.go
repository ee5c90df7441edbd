//go:build unix

package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// outsideFile returns a file in a folder of its own, and checks at the end that neither was touched.
func outsideFile(t *testing.T) string {
	name := filepath.Join(t.TempDir(), "key")
	must(t, errors.Join(os.WriteFile(name, []byte("fake"), 0o600), os.Chmod(filepath.Dir(name), 0o750)))
	t.Cleanup(func() {
		wantMode(t, name, 0o600)
		wantMode(t, filepath.Dir(name), fs.ModeDir|0o750)
	})
	return name
}

func wantMode(t *testing.T, name string, want fs.FileMode) {
	t.Helper()
	info, err := os.Lstat(name)
	must(t, err)
	if info.Mode() != want {
		t.Errorf("%s has the mode %v, want %v", name, info.Mode(), want)
	}
}

func TestLinksAndOddModesAreSealedAndChecked(t *testing.T) {
	s, outside := emptyStore(t), outsideFile(t)
	must(t, s.Install(key, lockFiles, func(dir string) error {
		inTree := func(name string) string { return filepath.Join(dir, name) }
		return errors.Join(fill(dir),
			os.Symlink(outside, inTree("file")), os.Symlink(filepath.Dir(outside), inTree("folder")),
			os.Symlink("/no/such", inTree("dangling")),
			os.Link(inTree("run"), inTree("hard-link")), os.Chmod(inTree("run"), fs.ModeSetuid|0o777),
			os.Chmod(inTree("lib/a.js"), 0), os.Chmod(inTree("lib"), 0))
	}))
	must(t, s.Check(key))
	for name, want := range map[string]fs.FileMode{
		"run": 0o555, "hard-link": 0o555, "lib": fs.ModeDir | 0o555, "lib/a.js": 0o444,
	} {
		wantMode(t, filepath.Join(s.Path(key), name), want)
	}
	must(t, overwrite(filepath.Join(s.Path(key), "hard-link"), "cccc"))
	if err := s.Check(key); !isAltered(err) {
		t.Fatalf("Check = %v, want an AlteredError", err)
	}
	must(t, s.Install(key, lockFiles, fill))
}

func TestWhatCannotBeSealedIsRefused(t *testing.T) {
	outside := outsideFile(t)
	for reason, fillBadly := range map[string]func(dir string) error{
		"is not a file, folder or link": func(dir string) error {
			return syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600)
		},
		"is a hard link to a file": func(dir string) error { return os.Link(outside, filepath.Join(dir, "key")) },
		"is not a folder": func(dir string) error {
			return errors.Join(os.Remove(dir), os.Symlink(filepath.Dir(outside), dir))
		},
	} {
		s := emptyStore(t)
		if err := s.Install(key, lockFiles, fillBadly); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v, want %q", err, reason)
		}
		wantStatus(t, s, Missing)
	}
}
