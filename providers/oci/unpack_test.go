//go:build unix

package oci_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"mcpm/providers/container"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/testscripts/ociregistry"
)

var (
	archive, file, folder = ociregistry.Archive, ociregistry.File, ociregistry.Folder
	symlink, hardLink     = ociregistry.Symlink, ociregistry.HardLink
)

// unpack returns the image's root.
func (fx *fixture) unpack(pin lock.Pin, files lock.Files) (string, error) {
	dir := fx.t.TempDir()
	return filepath.Join(dir, container.RootDir), fx.source.Unpack(fx.t.Context(), pin, files, dir, nil)
}

func (fx *fixture) unpackLayers(layers ...[]byte) (string, error) {
	fx.Push(repo, "latest", ociregistry.Image{Layers: layers})
	return fx.unpack(fx.resolve(""))
}

// contents lists each file as NAME=CONTENT and each link as NAME>TARGET.
func contents(t *testing.T, root string) string {
	t.Helper()
	var found []string
	equal(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name := strings.TrimPrefix(path, root+"/")
		if target, err := os.Readlink(path); err == nil {
			found = append(found, name+">"+target)
			return nil
		}
		content, err := os.ReadFile(path)
		found = append(found, name+"="+string(content))
		return err
	}), nil)
	return strings.Join(found, " ")
}

func TestLayersAreAppliedInOrder(t *testing.T) {
	base := archive(file("d/a", "1"), file("d/sub/b", "2"), file("e", "3"), symlink("l", "d"))
	for name, test := range map[string]struct {
		layer []byte
		want  string
	}{
		"whiteout": {
			archive(file("d/.wh.sub", ""), file(".wh.e", ""), file("no/.wh.such", "")), "d/a=1 l>d",
		},
		"whiteout of a link":      {archive(file(".wh.l", "")), "d/a=1 d/sub/b=2 e=3"},
		"whiteout through a link": {archive(file("l/.wh.a", "")), "d/sub/b=2 e=3 l>d"},
		"whiteout of its own":     {archive(file("e", "4"), file(".wh.e", "")), "d/a=1 d/sub/b=2 e=4 l>d"},
		"opaque first":            {archive(file("d/.wh..wh..opq", ""), file("d/sub/c", "4")), "d/sub/c=4 e=3 l>d"},
		"opaque last":             {archive(file("d/sub/c", "4"), file("d/.wh..wh..opq", "")), "d/sub/c=4 e=3 l>d"},
		"folder over folder":      {archive(folder("./"), folder("./d/")), "d/a=1 d/sub/b=2 e=3 l>d"},
		"other kinds": {
			archive(file("l/x", "0"), file("d", "4"), folder("e"), folder("l"), file("l/f", "5")), "d=4 l/f=5",
		},
		"hard link": {archive(hardLink("h", "/l/a"), file("d/a", "4")), "d/a=4 d/sub/b=2 e=3 h=1 l>d"},
		"absolute link in a path": {
			archive(symlink("d/run", "/run"), file("l/run/pid", "4")), "d/a=1 d/run>/run d/sub/b=2 e=3 l>d run/pid=4",
		},
		"dots after a link": {
			archive(symlink("s", "d/sub"), symlink("t", "s/.."), file("t/a", "4")), "d/a=4 d/sub/b=2 e=3 l>d s>d/sub t>s/..",
		},
	} {
		t.Run(name, func(t *testing.T) {
			fx, _ := startRegistry(t, ociregistry.Options{})
			root, err := fx.unpackLayers(base, test.layer)
			equal(t, err, nil)
			equal(t, contents(t, root), test.want)
		})
	}
}

func TestLayersCannotWriteOutsideTheRoot(t *testing.T) {
	fx, _ := startRegistry(t, ociregistry.Options{})
	fx.write("outside/key", "fake")
	outside := filepath.Join(fx.home, "outside")
	climb := strings.Repeat("../", 30) + outside
	for name, test := range map[string]struct {
		layer   []byte
		refusal string
	}{
		"dots":                {layer: archive(file(climb+"/key", "x"))},
		"absolute name":       {layer: archive(file(outside+"/key", "x"))},
		"absolute link":       {layer: archive(symlink("l", outside), file("l/key", "x"))},
		"chain of links":      {layer: archive(symlink("a", "b"), symlink("b", climb), file("a/key", "x"))},
		"file over a link":    {layer: archive(symlink("l", outside+"/key"), file("l", "x"))},
		"link to a link":      {layer: archive(symlink("l", outside+"/key"), hardLink("h", "l"), file("h", "x"))},
		"whiteouts":           {layer: archive(symlink("l", outside), file("l/.wh.key", ""), file("l/.wh..wh..opq", ""))},
		"hard link":           {archive(hardLink("h", climb+"/key")), "no such file"},
		"hard link by a link": {archive(symlink("l", outside), hardLink("h", "l/key")), "no such file"},
		"whiteout of dots":    {archive(file(".wh...", "")), "names no file"},
		"loop":                {archive(symlink("a", "b"), symlink("b", "a"), file("a/f", "")), "loop of symlinks"},
		"long path":           {archive(file(strings.Repeat("d/", 2000)+"f", "")), "longer than 2048 bytes"},
		"huge file":           {headerOnly(t, tar.Header{Name: "f", Size: 17 << 30}), "larger than 16 GiB"},
		"cut short":           {headerOnly(t, tar.Header{Name: "f", Size: 1}), "unexpected EOF"},
	} {
		if _, err := fx.unpackLayers(test.layer); test.refusal != "" {
			wantError(t, err, test.refusal)
		} else if err != nil {
			t.Errorf("%s: %v", name, err)
		}
		equal(t, name+": "+contents(t, outside), name+": key=fake")
	}
}

func headerOnly(t *testing.T, header tar.Header) []byte {
	var layer bytes.Buffer
	equal(t, tar.NewWriter(&layer).WriteHeader(&header), nil)
	return layer.Bytes()
}

func TestFilesKeepTheirTimesButNoPrivilege(t *testing.T) {
	fx, _ := startRegistry(t, ociregistry.Options{})
	built := time.Unix(1_700_000_000, 0)
	root, err := fx.unpackLayers(archive(
		ociregistry.Entry{Header: tar.Header{Name: "closed", Typeflag: tar.TypeDir}},
		ociregistry.Entry{Header: tar.Header{Name: "closed/shadow", ModTime: built}},
		ociregistry.Entry{Header: tar.Header{Name: "su", Mode: 0o6011}},
		ociregistry.Entry{Header: tar.Header{Name: "device", Typeflag: tar.TypeChar, Devmajor: 1, Devminor: 3}},
		ociregistry.Entry{Header: tar.Header{Name: "pipe", Typeflag: tar.TypeFifo}},
	))
	equal(t, err, nil)
	equal(t, contents(t, root), "closed/shadow= su=")
	for name, want := range map[string]fs.FileMode{"closed": fs.ModeDir | 0o700, "closed/shadow": 0o600, "su": 0o700} {
		info, err := os.Stat(filepath.Join(root, name))
		equal(t, err, nil)
		equal(t, info.Mode()&^0o055, want)
		equal(t, info.ModTime().Equal(built), name == "closed/shadow")
	}
}

func TestLayersMayBeCompressedOrLarge(t *testing.T) {
	fx, _ := startRegistry(t, ociregistry.Options{})
	var gzipped bytes.Buffer
	writer := gzip.NewWriter(&gzipped)
	_, err := writer.Write(archive(file("a", "1")))
	equal(t, errors.Join(err, writer.Close()), nil)
	encoder, err := zstd.NewWriter(nil)
	equal(t, err, nil)
	large := archive(file("b", strings.Repeat("x", 17<<20)))
	root, err := fx.unpackLayers(gzipped.Bytes(), large, encoder.EncodeAll(archive(file("b", "2")), nil))
	equal(t, err, nil)
	equal(t, contents(t, root), "a=1 b=2")
}

func TestUnpackedImageSaysHowToStartIt(t *testing.T) {
	fx, _ := startRegistry(t, privateRegistry)
	fx.write(".docker/config.json", fx.DockerConfig())
	fx.options.CacheDir = ""
	fx.restart()
	want := container.Config{
		Entrypoint: []string{"/server"}, Cmd: []string{"stdio"}, Env: []string{"A=b"}, WorkingDir: "/app",
	}
	fx.Push(repo, "latest", ociregistry.Image{
		Entrypoint: want.Entrypoint, Cmd: want.Cmd, Env: want.Env, WorkingDir: want.WorkingDir,
	})
	pin, files := fx.resolve("")
	root, err := fx.unpack(pin, files)
	equal(t, err, nil)
	config, err := container.ReadConfig(filepath.Dir(root))
	equal(t, err, nil)
	equal(t, config, want)
	remaining, _ := os.ReadDir(filepath.Dir(root))
	equal(t, len(remaining), 2)
	equal(t, fx.source.UnpackedKey(pin) == fx.source.TreeKey(pin), false)
}

func TestImageForAnotherProcessorIsNotUnpacked(t *testing.T) {
	fx, _ := startRegistry(t, ociregistry.Options{})
	fx.Push(repo, "latest", ociregistry.Image{Platforms: []string{"linux/" + runtime.GOARCH + "be"}})
	_, err := fx.unpack(fx.resolve(""))
	wantError(t, err, "no build for linux/"+runtime.GOARCH)
}

func TestForgedLayerIsNeitherUnpackedNorKept(t *testing.T) {
	fx, registry := startRegistry(t, ociregistry.Options{})
	layer := archive(file("a", "1"))
	registry.Tamper(lock.FileDigest(layer), archive(file("a", "2")))
	root, err := fx.unpackLayers(layer)
	if mismatch, ok := errors.AsType[*source.DigestError](err); !ok || mismatch.Locked != lock.FileDigest(layer) {
		t.Fatalf("Unpack error = %v, want a digest error for the layer", err)
	}
	_, err = os.Stat(root)
	wantWrapped(t, err, fs.ErrNotExist)
	equal(t, strings.Contains(contents(t, fx.options.CacheDir), ".staged"), false)
}

func TestUnpackUsesTheCacheUnlessItIsDamaged(t *testing.T) {
	fx, registry := startRegistry(t, ociregistry.Options{})
	layer := archive(file("a", "1"))
	fx.Push(repo, "latest", ociregistry.Image{Layers: [][]byte{layer}})
	pin, files := fx.resolve("")
	unpackAgain := func(offline bool) error {
		fx.options.Offline = offline
		registry.SetDown(offline)
		fx.restart()
		root, err := fx.unpack(pin, files)
		if err == nil {
			equal(t, contents(t, root), "a=1")
		}
		return err
	}
	wantWrapped(t, unpackAgain(true), source.ErrOffline)
	equal(t, unpackAgain(false), nil)
	equal(t, unpackAgain(true), nil)
	fx.write("cache/oci/"+strings.TrimPrefix(lock.FileDigest(layer), "sha256:"), string(archive(file("a", "2"))))
	wantWrapped(t, unpackAgain(true), source.ErrOffline)
	equal(t, unpackAgain(false), nil)
}
