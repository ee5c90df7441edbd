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

	"mcpm/providers/disk"
)

// put creates files whose content is their own name, and symlinks written as "LINK>TARGET". A name that ends in "*"
// is executable.
func put(dir, names string) error {
	for name := range strings.FieldsSeq(names) {
		name, target, isLink := strings.Cut(name, ">")
		name, isExecutable := strings.CutSuffix(name, "*")
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		switch {
		case isLink:
			err = os.Symlink(target, path)
		case isExecutable:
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
	fx := copyFixture{t, Open(t.TempDir()), Copies(t.TempDir())}
	for key, names := range trees {
		fx.must(fx.store.Install(key, nil, func(dir string) error { return put(dir, names) }))
		t.Cleanup(func() { fx.must(fx.store.Remove(key)) })
	}
	return fx
}

func (fx copyFixture) must(errs ...error) {
	fx.Helper()
	if err := errors.Join(errs...); err != nil {
		fx.Fatal(err)
	}
}

// open opens a copy and releases it, as if the server had exited.
func (fx copyFixture) open(key string) Copy {
	fx.Helper()
	opened, err := fx.store.OpenCopy(key, fx.copies)
	fx.must(err)
	opened.Release()
	return opened
}

func (fx copyFixture) wantContent(dir, name, want string) {
	fx.Helper()
	if got, err := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
		fx.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func TestAddedCodeIsSetAsideAndDataIsKept(t *testing.T) {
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
		fx := newCopyFixture(t, map[string]string{"a": installed})
		fx.must(put(fx.open("a").Tree, added))
		second, name := fx.open("a"), strings.TrimSuffix(strings.Split(added, ">")[0], "*")
		kept, aside := disk.Exists(filepath.Join(second.Tree, name)), disk.Exists(filepath.Join(second.AsideDir, name))
		if kept == isCode || aside != isCode {
			t.Errorf("%s: kept %t, set aside %t", added, kept, aside)
		}
	}
}

func TestRestoringFollowsNoLinkOutOfTheCopy(t *testing.T) {
	fx := newCopyFixture(t, map[string]string{"a": "dir/file file linked", "b": "dir/file other"})
	tree, outside := fx.open("a").Tree, t.TempDir()
	fx.must(put(outside, "file linked"), os.Chmod(outside+"/linked", 0o600),
		os.RemoveAll(tree+"/dir"), os.Remove(tree+"/file"), os.Remove(tree+"/linked"),
		os.Link(outside+"/linked", tree+"/linked"),
		put(tree, "dir>"+outside+" file>"+outside+"/file away>"+outside))
	restored := fx.open("a")
	fx.wantContent(tree, "dir/file", "dir/file")
	if info, err := os.Stat(outside + "/linked"); err != nil || info.Mode() != 0o600 ||
		!slices.Equal(restored.SetAside, []string{"dir", "file"}) {
		t.Errorf("the file outside is %v (%v), and %v were set aside", info, err, restored.SetAside)
	}
	if target, err := os.Readlink(fx.open("b").Tree + "/away"); target != outside {
		t.Errorf("the link points to %q (%v)", target, err)
	}
	fx.wantContent(outside, "file", "file")
	fx.must(fx.store.Check("a"))
}

func TestAnUpgradeLosesNothing(t *testing.T) {
	fx := newCopyFixture(t, map[string]string{
		"a": "p/main.js p/seed.json gone/main.js env/lib/python3.12/site-packages/m.py",
		"b": "p/main.js p/shipped.json env/lib/python3.13/site-packages/m.py",
	})
	old := fx.open("a").Tree
	fx.must(put(old, "p/db/a gone/notes env/lib/python3.12/site-packages/notes.txt"), os.Chmod(old+"/p/db", 0o500),
		os.WriteFile(old+"/p/seed.json", []byte("edited"), 0o644),
		os.WriteFile(old+"/p/shipped.json", []byte("mine"), 0o644))
	upgraded := fx.open("b")
	fx.wantContent(upgraded.Tree, "p/db/a", "p/db/a")
	fx.wantContent(upgraded.Tree, "gone/notes", "gone/notes")
	fx.wantContent(upgraded.Tree, "env/lib/python3.13/site-packages/notes.txt",
		"env/lib/python3.12/site-packages/notes.txt")
	fx.wantContent(upgraded.Tree, "p/shipped.json", "p/shipped.json")
	fx.wantContent(upgraded.AsideDir, "p/shipped.json", "mine")
	fx.wantContent(upgraded.AsideDir, "p/seed.json", "edited")
	if disk.Exists(old) || disk.Exists(upgraded.Tree+"/gone/main.js") {
		t.Error("the old version's code is still there")
	}
}

func TestTwoVersionsThatRunAtOnceLoseNothing(t *testing.T) {
	fx := newCopyFixture(t, map[string]string{"a": "a.js", "b": "b.js"})
	old, err := fx.store.OpenCopy("a", fx.copies)
	fx.must(err, put(old.Tree, "deleted replaced dir/shared"))
	tree := fx.open("b").Tree
	later := time.Now().Add(time.Minute)
	fx.must(os.Remove(tree+"/deleted"), os.WriteFile(tree+"/dir/shared", []byte("both"), 0o644),
		os.Remove(old.Tree+"/replaced"), os.WriteFile(old.Tree+"/replaced", []byte("newer"), 0o644),
		os.Chtimes(old.Tree+"/replaced", later, later))
	fx.wantContent(old.Tree, "dir/shared", "both")
	old.Release()
	upgraded := fx.open("b")
	fx.wantContent(tree, "dir/shared", "both")
	fx.wantContent(tree, "replaced", "newer")
	fx.wantContent(upgraded.AsideDir, "replaced", "replaced")
	if _, err := os.Stat(tree + "/deleted"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a deleted file came back (%v)", err)
	}
}

func TestCopyIsRepairedAfterACrashAndOpenedConcurrently(t *testing.T) {
	fx := newCopyFixture(t, map[string]string{"a": "dir/a.js dir/b.js link>dir/a.js"})
	tree := fx.open("a").Tree
	fx.must(put(tree, "dir/notes"), os.Remove(tree+"/../manifest"), os.Remove(tree+"/link"),
		os.Truncate(tree+"/dir/b.js", 0))
	var launches sync.WaitGroup
	for range 8 {
		launches.Go(func() {
			opened, err := fx.store.OpenCopy("a", fx.copies)
			if err != nil {
				t.Error(err)
			}
			defer opened.Release()
			fx.wantContent(opened.Tree, "link", "dir/a.js")
			fx.wantContent(opened.Tree, "dir/b.js", "dir/b.js")
			fx.wantContent(opened.Tree, "dir/notes", "dir/notes")
		})
	}
	launches.Wait()
}
