package oci_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"mcpm/providers/oci"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
	"mcpm/testscripts/ociregistry"
)

const repo = "team/notes"

// fixture is a registry, and a home whose bin folder is the whole PATH.
type fixture struct {
	ociregistry.Publisher

	t       *testing.T
	home    string
	options oci.Options
	source  *oci.Source
}

func newFixture(t *testing.T, publisher ociregistry.Publisher) *fixture {
	home := t.TempDir()
	options := oci.Options{
		CacheDir: filepath.Join(home, "cache"), Environ: []string{"HOME=" + home, "PATH=" + filepath.Join(home, "bin")},
	}
	return &fixture{Publisher: publisher, t: t, home: home, options: options, source: oci.New(options)}
}

func startRegistry(t *testing.T, options ociregistry.Options) (*fixture, *ociregistry.Registry) {
	registry := ociregistry.Start(options)
	t.Cleanup(registry.Close)
	return newFixture(t, registry.Publisher), registry
}

// restart replaces the source, to simulate a later run of mcpm.
func (fx *fixture) restart() { fx.source = oci.New(fx.options) }

func (fx *fixture) packageAt(version string) stack.Package {
	return ociPackage(fx.Host+"/"+repo, version)
}

func ociPackage(name, version string) stack.Package {
	return stack.Package{Source: stack.Source{Kind: "oci", Name: name}, Version: version}
}

func (fx *fixture) tryResolve(version string) error {
	_, _, err := fx.source.Resolve(fx.t.Context(), source.Request{Want: fx.packageAt(version)})
	return err
}

func (fx *fixture) resolve(version string) (lock.Pin, lock.Files) {
	fx.t.Helper()
	pin, files, err := fx.source.Resolve(fx.t.Context(), source.Request{Want: fx.packageAt(version)})
	if err != nil {
		fx.t.Fatal(err)
	}
	return pin, files
}

func (fx *fixture) listing(pin lock.Pin, files lock.Files) source.PackageStatus {
	fx.t.Helper()
	listings, err := fx.source.PackageStatuses(fx.t.Context(), pin, files)
	if err != nil || len(listings) != 1 {
		fx.t.Fatalf("PackageStatuses = %v, %v; want one listing", listings, err)
	}
	return listings[0]
}

func (fx *fixture) install(pin lock.Pin, files lock.Files) error {
	return fx.source.Install(fx.t.Context(), pin, files, fx.t.TempDir(), func(int, int) {})
}

func (fx *fixture) write(name, content string) {
	fx.t.Helper()
	path := filepath.Join(fx.home, name)
	err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755))
	if err != nil {
		fx.t.Fatal(err)
	}
}

// read returns "" for a file that is missing.
func (fx *fixture) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(fx.home, name))
	return string(content)
}

func serverImage(content string) ociregistry.Image {
	return ociregistry.Image{
		Files: map[string]string{"server": content}, Entrypoint: []string{"/server"}, Env: []string{"BUILT_IN=hunter2"},
		Labels: map[string]string{
			"io.modelcontextprotocol.server.name": "com.example/notes", "org.opencontainers.image.description": "Notes",
		},
	}
}

func shortDigest(digest string) string { return strings.TrimPrefix(digest, "sha256:")[:12] }

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

func wantWrapped(t *testing.T, err, target error) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Errorf("got the error %v, want %v", err, target)
	}
}
