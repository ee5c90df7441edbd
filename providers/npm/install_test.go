//go:build unix

package npm

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpm/providers/npm/pkglock"
	"mcpm/providers/npm/pkgspec"
	"mcpm/providers/npm/tgz"
	"mcpm/providers/source"
	"mcpm/testscripts/npmregistry"
)

type member struct {
	tar.Header
	content string
}

func file(name, content string) member {
	return member{tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}, content}
}

// archive returns a tarball of the members. It is truncated at a member that declares more content than it has.
func archive(t *testing.T, members ...member) []byte {
	t.Helper()
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	writer := tar.NewWriter(compressed)
	for _, m := range members {
		if err := writer.WriteHeader(&m.Header); err != nil {
			t.Fatal(err)
		}
		if _, err := io.WriteString(writer, m.content); err != nil {
			t.Fatal(err)
		}
	}
	_ = writer.Close()
	if err := compressed.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestInstallLinksBinsAndReportsProgress(t *testing.T) {
	fx := newFixture(t, npmregistry.Options{})
	fx.publishServer("@z/server@1.0.0", `"a":"1"`)
	fx.publish("a@1.0.0", `"bin":{"server":"index.js","helper":"index.js","unbuilt":"dist/cli.js"}`)
	l, dir := fx.flatLock("@z/server@1.0.0", "a@1.0.0"), t.TempDir()
	var steps [][2]int
	fx.must(fx.source().Install(t.Context(), l.pin, l.files, dir, func(done, total int) {
		steps = append(steps, [2]int{done, total})
	}))
	if !slices.Equal(steps, [][2]int{{0, 2}, {1, 2}, {2, 2}}) {
		t.Errorf("progress was %v, want 0, 1 and 2 of 2", steps)
	}
	for name, target := range map[string]string{
		"server": "../@z/server/index.js", "helper": "../a/index.js", "unbuilt": "",
	} {
		link := filepath.Join(dir, "node_modules/.bin", name)
		if got, _ := os.Readlink(link); got != target {
			t.Errorf("%s links to %q, want %q", name, got, target)
		}
		if info, err := os.Stat(link); target != "" && (err != nil || info.Mode()&0o100 == 0) {
			t.Errorf("%s is not executable", name)
		}
	}
}

func TestTamperedTarballIsNeverUnpacked(t *testing.T) {
	fx := newFixture(t, npmregistry.Options{})
	fx.publishServer("server@1.0.0", "")
	l := fx.flatLock("server@1.0.0")
	fx.registry.Tamper("server", "1.0.0")
	dir, err := fx.install(l)
	mismatch, ok := errors.AsType[*source.DigestError](err)
	if !ok || mismatch.Locked != l.pin.Digest || mismatch.Package != "server@1.0.0" {
		t.Fatalf("got %v, want a digest error", err)
	}
	fx.wantInstalled(dir, "node_modules/server", "")
	if cached, _ := os.ReadDir(fx.source().tarballDir()); len(cached) > 0 {
		t.Errorf("the cache holds %v, want nothing", cached)
	}
}

func TestCacheServesOfflineAndIsCheckedOnUse(t *testing.T) {
	fx := newFixture(t, npmregistry.Options{})
	fx.publishServer("server@1.0.0", "")
	l := fx.flatLock("server@1.0.0")
	offline := New(Options{CacheDir: fx.cache, Offline: true})
	fx.mustInstall(l)
	fx.must(offline.Install(t.Context(), l.pin, l.files, t.TempDir(), nil))

	fx.write(offline.tarballPath(l.pin.Digest), "other bytes")
	if err := offline.Install(t.Context(), l.pin, l.files, t.TempDir(), nil); !errors.Is(err, source.ErrOffline) {
		t.Errorf("got %v, want ErrOffline", err)
	}
	fx.wantInstalled(fx.mustInstall(l), "node_modules/server", "1.0.0")
}

func TestTarballCannotImpersonateAnotherPackage(t *testing.T) {
	fx := newFixture(t, npmregistry.Options{})
	outer := packageJSON("server@1.0.0", `"bin":"index.js","dependencies":{"a":"1"}`)
	fx.must(fx.registry.PublishTarball(outer,
		archive(t, file("package/package.json", string(outer)), file("package/index.js", ""),
			file("package/node_modules/a/index.js", "planted"), file("package/node_modules/a/extra.js", "planted")),
		releaseTime))
	fx.publish("a@1.0.0", "")
	nested, err := pkglock.Parse(fx.flatLock("server@1.0.0", "a@1.0.0").files[pkglock.FileName])
	fx.must(err)
	const key = "node_modules/server/node_modules/a"
	nested[key] = nested["node_modules/a"]
	delete(nested, "node_modules/a")

	dir := fx.mustInstall(lockOf(t, "server@1.0.0", nested))
	content, _ := os.ReadFile(filepath.Join(dir, key, "index.js"))
	if _, err := os.Stat(filepath.Join(dir, key, "extra.js")); err == nil || string(content) != "// a@1.0.0" {
		t.Errorf("the outer tarball's files are in %s", key)
	}

	nested[key].Version = "1.0.1"
	_, err = fx.install(lockOf(t, "server@1.0.0", nested))
	wantError(t, err, "cannot unpack a@1.0.1", `says that it is "a@1.0.0"`)

	nested[key].Version, nested["node_modules/server"].Bin["server"] = "1.0.0", "missing.js"
	_, err = fx.install(lockOf(t, "server@1.0.0", nested))
	wantError(t, err, `lacks "missing.js"`)
}

func unpackInto(t *testing.T, budget *tgz.Budget, members ...member) (string, error) {
	t.Helper()
	dir := t.TempDir()
	root, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	return dir, tgz.Unpack(t.Context(), bytes.NewReader(archive(t, members...)), root, budget)
}

func TestUnpackMakesOnlyPlainFiles(t *testing.T) {
	dir, err := unpackInto(t, new(tgz.Budget),
		member{Header: tar.Header{Name: "top/link", Typeflag: tar.TypeSymlink, Linkname: t.TempDir()}},
		member{Header: tar.Header{Name: "top/hard", Typeflag: tar.TypeLink, Linkname: "../outside"}},
		member{Header: tar.Header{Name: "top/pipe", Typeflag: tar.TypeFifo}},
		member{Header: tar.Header{Name: "top/setuid", Mode: 0o6777}},
		file("top/link/inside", ""), file("beside-top", ""))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, _ error) error {
		info, err := entry.Info()
		if err == nil && !info.IsDir() {
			got = append(got, name+" "+(info.Mode()&^0o055).String())
		}
		return err
	})
	if expected := []string{"link/inside -rw-------", "setuid -rwx------"}; err != nil || !slices.Equal(got, expected) {
		t.Errorf("unpacked %v (%v), want %v", got, err, expected)
	}
}

func TestUnpackRefuses(t *testing.T) {
	for _, name := range []string{"package/../x", "../x", "/tmp/x", `package\..\..\x`, "package/a/../../../x"} {
		_, err := unpackInto(t, new(tgz.Budget), file(name, ""))
		wantError(t, err, "leads out of the package")
	}
	_, err := unpackInto(t, new(tgz.Budget), file(strings.Repeat("a/", pkgspec.MaxPathLength)+"x", ""))
	wantError(t, err, "longer than")
	_, err = unpackInto(t, new(tgz.Budget), member{Header: tar.Header{Name: "package/huge", Size: tgz.MaxTreeSize + 1}})
	wantError(t, err, "larger than 4 GiB")
}
