//go:build unix

package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// put creates files whose content is their own name, and symlinks written as "LINK>TARGET". A name that ends in "*"
// is executable.
func put(dir, names string) error {
	for name := range strings.FieldsSeq(names) {
		name, target, isLink := strings.Cut(name, ">")
		name, runs := strings.CutSuffix(name, "*")
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		switch {
		case isLink:
			err = os.Symlink(target, path)
		case runs:
			err = os.WriteFile(path, []byte(name), 0o755)
		default:
			err = errors.Join(err, os.WriteFile(path, []byte(name), 0o644))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type copyFixture struct {
	*testing.T
	store  *Store
	copies Copies
}

func newCopyFixture(t *testing.T, trees map[string]string) copyFixture {
	r := copyFixture{t, Open(t.TempDir()), Copies(t.TempDir())}
	for key, names := range trees {
		r.check(r.store.Install(key, nil, func(dir string) error { return put(dir, names) }))
		t.Cleanup(func() { r.check(r.store.Remove(key)) })
	}
	return r
}

func (r copyFixture) check(errs ...error) {
	r.Helper()
	if err := errors.Join(errs...); err != nil {
		r.Fatal(err)
	}
}

// open opens a copy and releases it, as if the server had exited.
func (r copyFixture) open(key string) Copy {
	r.Helper()
	opened, err := r.store.OpenCopy(key, r.copies)
	r.check(err)
	opened.Release()
	return opened
}

func (r copyFixture) holds(dir, name, want string) {
	r.Helper()
	if got, err := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
		r.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func TestAddedCodeIsToldFromData(t *testing.T) {
	const (
		pkg       = "node_modules/p/"
		site      = "env/lib/python3.12/site-packages/"
		installed = pkg + "main.js " + pkg + "config.js " + pkg + "lib/index.js " + pkg + "data/seed.json " + pkg +
			"node_modules/a/index.js " +
			"node_modules/.bin/p>../p/main.js env/bin/tool* " + site + "m/__init__.py " + site + "m/util.py " + site +
			"m/__pycache__/util.pyc"
	)
	for added, isCode := range map[string]bool{
		pkg + "memory.jsonl": false, pkg + "config.json": false, pkg + "data.json": false, pkg + "db/notes.sqlite": false,
		pkg + "data/user-script.js": false, pkg + "downloads/browser/lib.so": false, pkg + "tool.exe": false,
		pkg + "main/notes":                false,
		pkg + "lib/node_modules/.cache/a": false, "node_modules/data/notes.json": false, "node_modules/.cache/a.js": false,
		site + "m/cache.db": false, site + "data/notes.txt": false, site + "notes.json": false, "env/bin/notes.json": false,

		pkg + "lib.js": true, pkg + "LIB.JS": true, pkg + "lib.json": true, pkg + "config": true, pkg + "data/seed": true,
		pkg + "lib/package.json": true, pkg + "addon.node": true, pkg + "lib/node_modules/a/index.js": true,
		pkg + "lib/node_modules>/tmp": true, pkg + "node_modules/b.json": true, "node_modules/optional/index.js": true,
		"node_modules/@s/optional/index.js": true, "node_modules/optional": true, "node_modules/optional>p": true,
		"node_modules/.bin/git*": true, "env/bin/git>tool": true, "env/bin/pyvenv.cfg": true,
		site + "a.pth": true, site + "sitecustomize.py": true, site + "plugin-1.dist-info/entry_points.txt": true,
		site + "optional/sub/a.py": true, site + "m/util/__init__.py": true, site + "m/util>/tmp": true,
		site + "m/util.abi3.so": true, site + "m/__pycache__/__init__.pyc": true,
	} {
		r := newCopyFixture(t, map[string]string{"a": installed})
		r.check(put(r.open("a").Tree, added))
		second, name := r.open("a"), strings.TrimSuffix(strings.Split(added, ">")[0], "*")
		kept, aside := exists(filepath.Join(second.Tree, name)), exists(filepath.Join(second.AsideDir, name))
		if kept == isCode || aside != isCode {
			t.Errorf("%s: kept %t, set aside %t", added, kept, aside)
		}
	}
}

func TestRestoringFollowsNoLinkOutOfTheCopy(t *testing.T) {
	r := newCopyFixture(t, map[string]string{"a": "dir/file file linked", "b": "dir/file other"})
	tree, outside := r.open("a").Tree, t.TempDir()
	r.check(put(outside, "file linked"), os.Chmod(outside+"/linked", 0o600),
		os.RemoveAll(tree+"/dir"), os.Remove(tree+"/file"), os.Remove(tree+"/linked"),
		os.Link(outside+"/linked", tree+"/linked"),
		put(tree, "dir>"+outside+" file>"+outside+"/file away>"+outside))
	restored := r.open("a")
	r.holds(tree, "dir/file", "dir/file")
	if info, err := os.Stat(outside + "/linked"); err != nil || info.Mode() != 0o600 ||
		!slices.Equal(restored.SetAside, []string{"dir", "file"}) {
		t.Errorf("the file outside is %v (%v), and %v were set aside", info, err, restored.SetAside)
	}
	if target, err := os.Readlink(r.open("b").Tree + "/away"); target != outside {
		t.Errorf("the link leads to %q (%v)", target, err)
	}
	r.holds(outside, "file", "file")
	r.check(r.store.Check("a"))
}

func TestAnUpgradeLosesNothing(t *testing.T) {
	r := newCopyFixture(t, map[string]string{
		"a": "p/main.js p/seed.json gone/main.js env/lib/python3.12/site-packages/m.py",
		"b": "p/main.js p/shipped.json env/lib/python3.13/site-packages/m.py",
	})
	old := r.open("a").Tree
	r.check(put(old, "p/db/a gone/notes env/lib/python3.12/site-packages/notes.txt"), os.Chmod(old+"/p/db", 0o500),
		os.WriteFile(old+"/p/seed.json", []byte("edited"), 0o644),
		os.WriteFile(old+"/p/shipped.json", []byte("mine"), 0o644))
	now := r.open("b")
	r.holds(now.Tree, "p/db/a", "p/db/a")
	r.holds(now.Tree, "gone/notes", "gone/notes")
	r.holds(now.Tree, "env/lib/python3.13/site-packages/notes.txt", "env/lib/python3.12/site-packages/notes.txt")
	r.holds(now.Tree, "p/shipped.json", "p/shipped.json")
	r.holds(now.AsideDir, "p/shipped.json", "mine")
	r.holds(now.AsideDir, "p/seed.json", "edited")
	if exists(old) || exists(now.Tree+"/gone/main.js") {
		t.Error("the old version's code is still there")
	}
}

func TestTwoVersionsThatRunAtOnceLoseNothing(t *testing.T) {
	r := newCopyFixture(t, map[string]string{"a": "a.js", "b": "b.js"})
	old, err := r.store.OpenCopy("a", r.copies)
	r.check(err, put(old.Tree, "deleted replaced dir/shared"))
	tree := r.open("b").Tree
	later := time.Now().Add(time.Minute)
	r.check(os.Remove(tree+"/deleted"), os.WriteFile(tree+"/dir/shared", []byte("both"), 0o644),
		os.Remove(old.Tree+"/replaced"), os.WriteFile(old.Tree+"/replaced", []byte("newer"), 0o644),
		os.Chtimes(old.Tree+"/replaced", later, later))
	r.holds(old.Tree, "dir/shared", "both")
	old.Release()
	now := r.open("b")
	r.holds(tree, "dir/shared", "both")
	r.holds(tree, "replaced", "newer")
	r.holds(now.AsideDir, "replaced", "replaced")
	if _, err := os.Stat(tree + "/deleted"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a deleted file came back (%v)", err)
	}
}

func TestACopyIsMendedAfterACrashAndOpenedByManyAtOnce(t *testing.T) {
	r := newCopyFixture(t, map[string]string{"a": "dir/a.js dir/b.js link>dir/a.js"})
	tree := r.open("a").Tree
	r.check(put(tree, "dir/notes"), os.Remove(tree+"/../manifest"), os.Remove(tree+"/link"),
		os.Truncate(tree+"/dir/b.js", 0))
	var launches sync.WaitGroup
	for range 8 {
		launches.Go(func() {
			opened, err := r.store.OpenCopy("a", r.copies)
			if err != nil {
				t.Error(err)
			}
			defer opened.Release()
			r.holds(opened.Tree, "link", "dir/a.js")
			r.holds(opened.Tree, "dir/b.js", "dir/b.js")
			r.holds(opened.Tree, "dir/notes", "dir/notes")
		})
	}
	launches.Wait()
}
