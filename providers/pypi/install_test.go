package pypi

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"mcpm/providers/disk"
	"mcpm/providers/pypi/pkglock"
	"mcpm/providers/pypi/wheelfile"
	"mcpm/providers/source"
	"mcpm/providers/store"
	"mcpm/testscripts/pypiindex"
)

const selfReportingServer = `import importlib.util, multiprocessing, os, subprocess, sys
import leaf

def main():
    print(sys.argv[1:], os.path.exists(leaf.__cached__), os.environ["HOOK"])
    print([name for name in ("colour", "stray", "pip") if importlib.util.find_spec(name)], flush=True)
    subprocess.run(["leaf"], check=True)
    subprocess.run([sys.executable, "-c", "import leaf; leaf.main()"], check=True)
    worker = multiprocessing.get_context("spawn").Process(target=leaf.main)
    worker.start()
    worker.join()
`

func TestInstalledTreeRunsFromTheStore(t *testing.T) {
	fx := newFixture(t, pypiindex.Options{})
	marker := filepath.Join(t.TempDir(), "ran")
	fx.publish(
		edited(app("1.0", "leaf<2; extra == 'fast'", "colour; sys_platform == 'plan9'"), func(r *pypiindex.Release) {
			r.Extras = []string{"fast"}
			r.Files["app.py"], r.Files["template.py"] = []byte(selfReportingServer), []byte("{{ not python")
			r.Files["hook.pth"] = []byte("import os; os.environ['HOOK'] = 'hooked'; open(r'" + marker + "', 'w').close()\n")
		}),
		edited(library("leaf", "2.0"), func(r *pypiindex.Release) { r.Scripts = map[string]string{"leaf": "leaf:main"} }),
		library("colour", "1.0"))
	wanted := pypiPackage("app[fast]", "")
	wanted.Overrides = map[string]string{"leaf": ">=2"}
	l := fx.resolve(source.Request{Want: wanted})

	s, trees := fx.source(), store.Open(t.TempDir())
	key := s.TreeKey(l.pin)
	t.Cleanup(func() { makeWritable(trees.Path(key)) })
	var done, total int
	fx.must(trees.Install(key, l.files, func(dir string) error {
		return s.Install(t.Context(), l.pin, l.files, dir, func(d, t int) { done, total = d, t })
	}))
	if disk.Exists(marker) || done != 3 || total != 3 {
		t.Errorf("package code ran: %t; progress ended at %d of %d", disk.Exists(marker), done, total)
	}

	fx.write(filepath.Join(fx.home, "stray.py"), "")
	fx.env = append(fx.env, "PYTHONPATH="+fx.home)
	output, err := fx.launch(trees.Path(key), l, "-x", "a b")
	if want := "['-x', 'a b'] True hooked\n[]\nleaf 2.0\nleaf 2.0\nleaf 2.0\n"; err != nil || output != want {
		t.Errorf("the server printed\n%s(%v), want\n%s", output, err, want)
	}
	fx.must(trees.Check(key))
}

func makeWritable(dir string) {
	_ = filepath.WalkDir(dir, func(name string, entry os.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return os.Chmod(name, 0o700)
	})
}

func TestAnotherInterpreter(t *testing.T) {
	fx := newFixture(t, pypiindex.Options{})
	fx.publish(app("1.0"))
	l := fx.resolve(source.Request{})
	tree, err := fx.tryInstall(fx.source(), l)
	fx.must(err)

	fx.must(os.RemoveAll(filepath.Join(tree, launcherDir)))
	fx.must(writeLaunchers(tree, interpreter{Kind: "cpython 3.1"}, wheelfile.Scripts{"app": "app:main"}))
	if output, err := fx.launch(tree, l); err == nil || !strings.Contains(output, "installed for cpython 3.1, but") ||
		!strings.Contains(output, `"mcpm apply"`) {
		t.Errorf("the launcher printed %s (%v)", output, err)
	}

	if runtime.GOOS != "windows" {
		key := fx.source().TreeKey(l.pin)
		fx.env = append(fx.env, "PATH="+filepath.Dir(fx.write(filepath.Join(fx.home, "bin", "python3"), "#!/bin/sh\n")))
		if fx.source().TreeKey(l.pin) == key || !strings.HasPrefix(key, "pypi-app-") {
			t.Errorf("two interpreters share the key %s", key)
		}
	}
}

func TestHashesAndTheCache(t *testing.T) {
	fx := newFixture(t, pypiindex.Options{})
	fx.publish(app("1.0", "leaf"), library("leaf", "1.0"))
	l := fx.resolve(source.Request{})
	if _, err := fx.tryInstall(fx.offline(), l); !errors.Is(err, source.ErrOffline) {
		t.Errorf("offline with a cold cache: got %v, want ErrOffline", err)
	}
	_, err := fx.tryInstall(fx.source(), l)
	fx.must(err)

	fx.index.Tamper("leaf", "1.0")
	asked := len(fx.index.Requests())
	_, err = fx.tryInstall(fx.offline(), l)
	if err != nil || len(fx.index.Requests()) != asked {
		t.Errorf("offline with a warm cache: %v, after %v", err, fx.index.Requests()[asked:])
	}

	locked, err := pkglock.Parse(l.files[pkglock.FileName])
	fx.must(err)
	fx.write(fx.source().wheelPath(locked.Members[1].Wheels[0]), "damaged")
	_, err = fx.tryInstall(fx.source(), l)
	wantDigestError(t, err, "leaf-1.0")
}

func TestInstallRejectsALockThatDiffersFromTheWheels(t *testing.T) {
	fx := newFixture(t, pypiindex.Options{})
	fx.publish(app("1.0", "leaf"), library("leaf", "1.0"))
	l := fx.resolve(source.Request{})

	withoutLeaf, _, _ := strings.Cut(l.text(), "\n# leaf-")
	_, err := fx.tryInstall(fx.source(), l.withText(withoutLeaf))
	wantError(t, err, "are not enough to install app 1.0", "leaf")

	forged := l.withText(strings.Replace(l.text(), "app:main", "code:interact", 1))
	forged.pin.Bins = map[string]string{"app": "code/interact"}
	_, err = fx.tryInstall(fx.source(), forged)
	wantError(t, err, "its programs are not those in app-1.0")
}

// rawWheel returns a wheel of leaf whose entries can declare any size.
func rawWheel(t *testing.T, headers ...zip.FileHeader) []byte {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	metadata, err := archive.Create("leaf-1.0.dist-info/METADATA")
	if err == nil {
		_, err = metadata.Write([]byte("Metadata-Version: 2.1\nName: leaf\nVersion: 1.0\n"))
	}
	for _, header := range headers {
		header.CompressedSize64 = 4
		entry, createErr := archive.CreateRaw(&header)
		_, writeErr := entry.Write([]byte("data"))
		err = errors.Join(err, createErr, writeErr)
	}
	if err = errors.Join(err, archive.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func TestNoWheelWritesThroughTheLinksToPython(t *testing.T) {
	for name, wantRejected := range map[string]bool{
		"leaf-1.0.data/scripts/python": true, "leaf-1.0.data/data/bin/Python3.13t": true,
		"leaf-1.0.data/scripts/python-lint": false, "leaf/bin/python": false,
	} {
		content := rawWheel(t, zip.FileHeader{Name: name})
		if _, err := wheelfile.Open(bytes.NewReader(content), int64(len(content))); (err != nil) != wantRejected {
			t.Errorf("a wheel with %s gives %v, want rejected = %t", name, err, wantRejected)
		}
	}
}

func TestHostileWheels(t *testing.T) {
	for name, test := range map[string]struct {
		release pypiindex.Release
		want    string
	}{
		"parent":    {pypiindex.Release{Files: map[string][]byte{"../../escaped.py": nil}}, "leads out of the package"},
		"absolute":  {pypiindex.Release{Files: map[string][]byte{"/escaped.py": nil}}, "leads out of the package"},
		"backslash": {pypiindex.Release{Files: map[string][]byte{`..\escaped.py`: nil}}, "leads out of the package"},
		"script": {
			pypiindex.Release{Scripts: map[string]string{"../../escaped": "leaf:main"}}, "leads out of its folder",
		},
		"two packages": {
			pypiindex.Release{Files: map[string][]byte{"app-1.0.dist-info/METADATA": nil}}, "several .dist-info",
		},
		"twice": {
			pypiindex.Release{Content: rawWheel(t, zip.FileHeader{Name: "a"}, zip.FileHeader{Name: "a"})}, "twice",
		},
		"huge": {
			pypiindex.Release{Content: rawWheel(t, zip.FileHeader{Name: "a", UncompressedSize64: 1 << 40})},
			"larger than 4 GiB",
		},
		"understated": {
			pypiindex.Release{Content: rawWheel(t, zip.FileHeader{Name: "a", UncompressedSize64: 1})}, `unpacking "a"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			fx := newFixture(t, pypiindex.Options{})
			test.release.Name, test.release.Version = "leaf", "1.0"
			fx.publish(app("1.0", "leaf"), test.release)
			_, err := fx.tryInstall(fx.source(), fx.resolve(source.Request{}))
			wantError(t, err, "leaf-1.0-py3-none-any.whl", test.want)

			cached, _ := filepath.Glob(filepath.Join(fx.cache, "pypi", "w*", "*"))
			if slices.ContainsFunc(cached, func(name string) bool { return filepath.Ext(name) != ".whl" }) {
				t.Errorf("the cache holds %v", cached)
			}
		})
	}
}
