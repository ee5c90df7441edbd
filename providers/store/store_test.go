//go:build unix

package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"mcpm/providers/disk"
	"mcpm/spec/lock"
)

const key = "pkg-1"

var lockFiles = lock.Files{"package-lock.json": []byte("{}\n")}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fill(dir string) error {
	return errors.Join(
		os.MkdirAll(filepath.Join(dir, "lib/empty"), 0o755),
		os.WriteFile(filepath.Join(dir, "lib/a.js"), []byte("aaaa"), 0o666),
		os.WriteFile(filepath.Join(dir, "run"), []byte("bbbb"), 0o755),
		os.Symlink("lib/a.js", filepath.Join(dir, "link")),
	)
}

func emptyStore(t testing.TB) *Store {
	dir := filepath.Join(t.TempDir(), "store")
	t.Cleanup(func() { must(t, disk.RemoveTree(dir)) })
	return Open(dir)
}

// waitForStableStamps checks the tree until the clock has moved past its stamps.
func waitForStableStamps(t testing.TB, s *Store) {
	t.Helper()
	for !s.dirOf(key).stampsProveIntact() {
		must(t, s.Check(key))
		if bootID() == "" {
			t.Skip("without a boot id, stamps are never trusted")
		}
	}
}

func storeWithTree(t *testing.T) *Store {
	s := emptyStore(t)
	must(t, s.Install(key, lockFiles, fill))
	waitForStableStamps(t, s)
	return s
}

func wantStatus(t *testing.T, s *Store, want Status) {
	t.Helper()
	if got := s.Status(key); got != want {
		t.Fatalf("the status is %d, want %d", got, want)
	}
}

// withWritePermission runs change with write permission on name, as a user who is not root must.
func withWritePermission(name string, change func() error) error {
	info, err := os.Stat(name)
	if err != nil {
		return err
	}
	return errors.Join(os.Chmod(name, 0o700), change(), os.Chmod(name, info.Mode()))
}

// overwrite replaces a file's content, and keeps its mode and modification time.
func overwrite(name, content string) error {
	info, err := os.Stat(name)
	if err != nil {
		return err
	}
	return errors.Join(withWritePermission(name, func() error { return os.WriteFile(name, []byte(content), 0) }),
		os.Chtimes(name, time.Time{}, info.ModTime()))
}

func TestInstall(t *testing.T) {
	s := emptyStore(t)
	_, err := s.Files(key)
	if !errors.Is(err, ErrMissing) || !errors.Is(s.Check(key), ErrMissing) || disk.Exists(s.dir) {
		t.Fatal("an empty store has the tree, or looking created it")
	}
	wantStatus(t, s, Missing)
	must(t, s.Install(key, lockFiles, fill))
	wantStatus(t, s, Present)
	must(t, s.Check(key))
	if files, err := s.Files(key); err != nil || !reflect.DeepEqual(files, lockFiles) {
		t.Errorf("Files = %q, %v; want %q", files, err, lockFiles)
	}
	for name, want := range map[string]fs.FileMode{
		"../..": 0o700, "..": 0o700, "../manifest": 0o600, "../origin.json": 0o600, "../lock": 0o600,
		".": 0o555, "lib": 0o555, "lib/a.js": 0o444, "run": 0o555,
	} {
		if info, err := os.Stat(filepath.Join(s.Path(key), name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s does not have the mode %v (%v)", name, want, err)
		}
	}
	must(t, disk.RemoveTree(s.Path(key)))
	wantStatus(t, s, Missing)
	if err := s.Check(key); !errors.Is(err, ErrMissing) {
		t.Errorf("Check of a deleted tree = %v, want ErrMissing", err)
	}
	if s.Install("../out", nil, fill) == nil {
		t.Error("a key outside the store was accepted")
	}
}

func TestAlterationsAreFoundAndRepaired(t *testing.T) {
	inFolder := func(change func(name string) error) func(string) error {
		return func(name string) error {
			return withWritePermission(filepath.Dir(name), func() error { return change(name) })
		}
	}
	relink := func(target string) func(string) error {
		return inFolder(func(name string) error { return errors.Join(os.Remove(name), os.Symlink(target, name)) })
	}
	for _, c := range []struct {
		path, reason string
		alter        func(name string) error
	}{
		{"lib/a.js", "was changed", func(name string) error { return overwrite(name, "evil") }},
		{"lib/a.js", "was changed", func(name string) error { return overwrite(name, "") }},
		{"lib/a.js", "was removed", inFolder(os.Remove)},
		{"lib/empty/new.js", "was added", inFolder(func(name string) error { return os.WriteFile(name, nil, 0o444) })},
		{"new", "was added", inFolder(func(name string) error { return os.Mkdir(name, 0o555) })},
		{"link", "was changed", relink("lib/b.js")},
		{"run", "was replaced", relink("link")},
		{"lib/a.js", "has the mode", func(name string) error { return os.Chmod(name, 0o555) }},
		{"lib", "has the mode", func(name string) error { return os.Chmod(name, 0) }},
		{
			".", "has a damaged manifest",
			func(name string) error { return os.Truncate(filepath.Join(name, "../manifest"), 60) },
		},
		{
			".", "has a damaged manifest",
			func(name string) error { return os.Truncate(filepath.Join(name, "../manifest"), 0) },
		},
	} {
		t.Run(c.path+" "+c.reason, func(t *testing.T) {
			s := storeWithTree(t)
			must(t, c.alter(filepath.Join(s.Path(key), c.path)))
			wantStatus(t, s, Present)
			for range 2 {
				err := s.Check(key)
				altered, ok := errors.AsType[*AlteredError](err)
				if !ok || altered.Path != c.path || !strings.HasPrefix(altered.Reason, c.reason) {
					t.Fatalf("Check = %v, want %s %s", err, c.path, c.reason)
				}
				wantStatus(t, s, Altered)
			}
			must(t, s.Install(key, lockFiles, fill))
			wantStatus(t, s, Present)
			must(t, s.Check(key))
		})
	}
}

func TestRestoredFileIsAcceptedAndGetsANewStamp(t *testing.T) {
	s := storeWithTree(t)
	name := filepath.Join(s.Path(key), "run")
	must(t, overwrite(name, "evil"))
	if !isAltered(s.Check(key)) {
		t.Fatal("the edit was not found")
	}
	must(t, overwrite(name, "bbbb"))
	waitForStableStamps(t, s)
	wantStatus(t, s, Present)
}

func TestStampsAreNotTrustedAcrossARestart(t *testing.T) {
	restart := func(s *Store, change func(*manifest)) {
		m, err := readManifest(s.dirOf(key).manifest())
		must(t, err)
		m.boot = "an earlier boot"
		change(m)
		must(t, writeDurably(s.dirOf(key).manifest(), m.encode()))
	}
	damaged := storeWithTree(t)
	// For a check, changing the recorded digest is equivalent to changing the content without changing the stamp.
	restart(damaged, func(m *manifest) { m.entries[len(m.entries)-1].digest[0]++ })
	if err := damaged.Check(key); !isAltered(err) {
		t.Errorf("got %v, want the damage found", err)
	}

	intact := storeWithTree(t)
	restart(intact, func(*manifest) {})
	must(t, intact.Check(key))
	restart(intact, func(*manifest) {})
	if !intact.dirOf(key).stampsProveIntact() {
		t.Error("a tree that survived one restart is hashed again after the next")
	}
}

func TestNewerManifestIsLeftAlone(t *testing.T) {
	s := storeWithTree(t)
	must(t, os.WriteFile(s.dirOf(key).manifest(), fmt.Appendf(nil, "%s%d\n", manifestMagic, formatVersion+1), 0o600))
	if !errors.Is(s.Check(key), errNewerFormat) || !errors.Is(s.Install(key, nil, fill), errNewerFormat) {
		t.Error("a newer format was not refused")
	}
}

func TestFailedInstallLeavesNothing(t *testing.T) {
	for _, failing := range []func(string) error{
		func(dir string) error { return errors.Join(fill(dir), errors.New("no network")) },
		func(dir string) error {
			return errors.Join(fill(dir), syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
		},
	} {
		s := emptyStore(t)
		err := s.Install(key, nil, failing)
		if err == nil || disk.Exists(s.Path(key)) || disk.Exists(s.dirOf(key).staging()) {
			t.Errorf("Install = %v, want an error and no files left behind", err)
		}
		wantStatus(t, s, Missing)
	}
}

func TestKilledInstallIsClearedByTheNext(t *testing.T) {
	const variable = "STORE_TO_DIE_IN"
	if dir := os.Getenv(variable); dir != "" {
		t.Fatal(Open(dir).Install(key, nil, func(dir string) error {
			must(t, os.WriteFile(filepath.Join(dir, "partial"), nil, 0o600))
			must(t, syscall.Kill(os.Getpid(), syscall.SIGKILL))
			select {}
		}))
	}
	s := emptyStore(t)
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = []string{variable + "=" + s.dir}
	if err := child.Run(); err == nil || !disk.Exists(s.dirOf(key).staging()) {
		t.Fatalf("the child was not killed half-way: %v", err)
	}
	wantStatus(t, s, Missing)
	must(t, s.Install(key, nil, fill))
	if disk.Exists(s.dirOf(key).staging()) || disk.Exists(filepath.Join(s.Path(key), "partial")) {
		t.Error("the killed install's files remain")
	}
}

func TestConcurrentInstallsFillOnce(t *testing.T) {
	s := emptyStore(t)
	var fills atomic.Int32
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			err := s.Install(key, nil, func(dir string) error { fills.Add(1); return fill(dir) })
			if err = errors.Join(err, s.Check(key)); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if fills.Load() != 1 {
		t.Errorf("the tree was filled %d times, want once", fills.Load())
	}
}

// BenchmarkCheck uses a tree of the size of a typical server: 4,000 files and 25 MB.
func BenchmarkCheck(b *testing.B) {
	s := emptyStore(b)
	must(b, s.Install(key, nil, func(dir string) error {
		for i := range 4000 {
			folder := filepath.Join(dir, "node_modules", fmt.Sprint("package", i/40), fmt.Sprint("lib", i/10))
			must(b, os.MkdirAll(folder, 0o755))
			must(b, os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".js")), make([]byte, 6400), 0o644))
		}
		return nil
	}))
	waitForStableStamps(b, s)
	b.Run("stamps", func(b *testing.B) {
		for b.Loop() {
			must(b, s.Check(key))
		}
	})
	b.Run("hash-everything", func(b *testing.B) {
		for b.Loop() {
			m, err := readManifest(s.dirOf(key).manifest())
			must(b, err)
			_, err = compare(s.Path(key), m.entries, true)
			must(b, err)
		}
	})
}
