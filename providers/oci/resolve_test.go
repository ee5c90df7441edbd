package oci_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"mcpm/providers/oci"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
	"mcpm/testscripts/ociregistry"
)

func TestResolve(t *testing.T) {
	t.Parallel()
	fx, _ := startRegistry(t, ociregistry.Options{})
	digests := map[string]string{}
	for _, tag := range []string{"latest", "1.2", "1.2.0", "v1.10.0", "1.11.0-rc.1", "2.0.0"} {
		digests[tag] = fx.Push(repo, tag, serverImage(tag))
	}
	for _, test := range []struct{ wanted, tag, version, misfit string }{
		{"", "latest", "latest@" + shortDigest(digests["latest"]), "1.2"},
		{"1.2", "1.2", "1.2@" + shortDigest(digests["1.2"]), "^1"},
		{"1.2.0", "1.2.0", "1.2.0", ""},
		{"^1", "v1.10.0", "v1.10.0", "^2"},
		{digests["2.0.0"], "2.0.0", "sha256:" + shortDigest(digests["2.0.0"]), digests["latest"]},
	} {
		pin, files := fx.resolve(test.wanted)
		packages, err := fx.source.Packages(pin, files)
		equal(t, err, nil)
		equal(t, packages, []source.Package{{Name: fx.Host + "/" + repo, Version: test.version, Digest: digests[test.tag]}})
		if !fx.source.Fits(fx.packageAt(test.wanted), pin) || fx.source.Fits(fx.packageAt(test.misfit), pin) ||
			fx.source.Fits(ociPackage("images.example/other", test.wanted), pin) {
			t.Errorf("%+v should fit %q only", pin, test.wanted)
		}
	}
	wantError(t, fx.tryResolve("^3"), "no tag in the range")
	wantError(t, fx.tryResolve("nightly"), "nightly is not in the registry")
}

func TestOnlyAMovableTagChangesItsVersion(t *testing.T) {
	t.Parallel()
	fx, _ := startRegistry(t, ociregistry.Options{})
	fx.Push(repo, "latest", serverImage("first"))
	fx.Push(repo, "1.0.0", serverImage("first"))
	before, earlier := fx.resolve("")
	fx.Push(repo, "latest", serverImage("second"))
	moved := fx.Push(repo, "1.0.0", serverImage("second"))

	after, _ := fx.resolve("")
	release, _ := fx.resolve("1.0.0")
	equal(t, []string{after.Version, release.Version, release.Digest}, []string{
		"latest@" + shortDigest(moved), "1.0.0", moved,
	})

	request := source.Request{Want: fx.packageAt(""), Version: before.Version}
	_, _, err := fx.source.Resolve(t.Context(), request)
	wantError(t, err, "is no longer at")
	request.Earlier = []lock.Files{{}, earlier}
	again, _, err := fx.source.Resolve(t.Context(), request)
	equal(t, err, nil)
	equal(t, again, before)
}

func TestTheLockShowsEachLinuxBuild(t *testing.T) {
	t.Parallel()
	fx, _ := startRegistry(t, ociregistry.Options{})
	image := serverImage("a")
	image.Platforms = []string{"linux/arm64", "windows/amd64", "unknown/unknown"}
	fx.Push(repo, "index", image)
	image.NoIndex = true
	single := fx.Push(repo, "single", image)

	for _, tag := range []string{"index", "single"} {
		_, files := fx.resolve(tag)
		text := string(files["image.json"])
		for _, part := range []string{`"platform": "linux/arm64"`, `"digest": "` + single, `"/server"`, `"BUILT_IN"`} {
			equal(t, strings.Count(text, part), 1)
		}
		if strings.Count(text, `"platform":`) != 1 || strings.Contains(text, "hunter2") {
			t.Errorf("the lock is %s, want one platform and no secret", text)
		}
	}
	fx.Push(repo, "windows", ociregistry.Image{Platforms: []string{"windows/amd64"}})
	wantError(t, fx.tryResolve("windows"), "no build for Linux")
}

func TestALockIsCheckedOffline(t *testing.T) {
	t.Parallel()
	fx, registry := startRegistry(t, ociregistry.Options{})
	fx.Push(repo, "1.0.0", serverImage("a"))
	other := fx.Push(repo, "2.0.0", serverImage("b"))
	pin, files := fx.resolve("1.0.0")
	registry.Close()
	packages := func(pin lock.Pin, from, to string) error {
		edited := lock.Files{
			"image.json": bytes.ReplaceAll(files["image.json"], []byte(from), []byte(to)), "provenance.json": nil,
		}
		pin.Files = edited.Digests()
		_, err := fx.source.Packages(pin, edited)
		return err
	}

	equal(t, packages(pin, "\n", "\r\n"), nil)
	wantError(t, packages(pin, `\"schemaVersion\":2`, `\"schemaVersion\":3`), "another image")
	wantError(t, packages(pin, `"digest": "sha256:`, `"digest": "sha256:0`), "not those of its manifest")
	wantError(t, packages(pin, `"builds"`, `"Builds"`), "not as mcpm writes it")
	wantError(t, packages(pin, `"format_version": 1`, `"format_version": 2`), "Upgrade mcpm")
	for why, changed := range map[string]lock.Pin{
		"another image":         {Source: pin.Source, Version: pin.Version, Digest: other},
		"not an image":          {Source: "oci:--privileged.x/y", Version: pin.Version, Digest: pin.Digest},
		"not an image's digest": {Source: pin.Source, Version: pin.Version, Digest: "latest"},
		"does not go with":      {Source: pin.Source, Version: "latest@" + shortDigest(other), Digest: pin.Digest},
	} {
		wantError(t, packages(changed, "", ""), why)
	}
	_, err := fx.source.Packages(pin, nil)
	wantError(t, err, "missing")
}

func TestManifestsThatAreRefused(t *testing.T) {
	t.Parallel()
	digest := "sha256:" + strings.Repeat("a", 64)
	for manifest, why := range map[string]string{
		`<html>`:                          "malformed",
		`{"manifests": [], "layers": []}`: "both an index and an image",
		`{"config": {"mediaType": "application/vnd.example.chart", "digest": "` + digest + `"}}`: "not a container image",
		`{"manifests": [{}]}`:       "SHA-256",
		strings.Repeat(" ", 17<<20): "too large",
	} {
		served := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, manifest)
		}))
		wantError(t, newFixture(t, ociregistry.Publisher{Host: served.Listener.Addr().String()}).tryResolve(""), why)
		served.Close()
	}
}

func TestCheckPackage(t *testing.T) {
	for _, good := range []stack.Package{
		ociPackage("images.example/a/b_c", "v1"), ociPackage("localhost/a", ">=1.2 <2"),
		ociPackage("host:5000/a", "sha256:"+strings.Repeat("0", 64)),
	} {
		equal(t, oci.CheckPackage(good), nil)
	}
	for _, name := range []string{
		"notes", "team/notes", "images.example", "images.example/Notes", "images.example/a/../b", "me:pw@images.example/a",
		"-x.example/a",
	} {
		wantError(t, oci.CheckPackage(ociPackage(name, "")), "with its registry")
	}
	wantError(t, oci.CheckPackage(ociPackage("images.example:5000/a:1.0", "")),
		`source = "oci:images.example:5000/a" and version = "1.0"`)
	wantError(t, oci.CheckPackage(ociPackage("images.example/a", "sha256:abc")), "whole digest")
	withBin := ociPackage("images.example/a", "")
	withBin.Bin = "a"
	wantError(t, oci.CheckPackage(withBin), "Remove bin")
}
