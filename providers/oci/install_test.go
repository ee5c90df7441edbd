package oci_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"

	"mcpm/providers/container"
	"mcpm/providers/oci"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/testscripts/ociregistry"
)

// fakeEngine is a script that reports an image as present after it has been asked to pull one.
const fakeEngine = `#!/bin/sh
case $1 in
pull) echo "$@" >>"$HOME/pulls" ;;
image) test -s "$HOME/pulls" ;;
esac
`

// These tests run programs that they write, so they are not parallel: a fork
// elsewhere could hold such a file open for writing.

func TestInstallPullsByDigest(t *testing.T) {
	fx, _ := startRegistry(t, ociregistry.Options{})
	digest := fx.Push(repo, "latest", serverImage("a"))
	pin, files := fx.resolve("")
	wantError(t, fx.install(pin, files), "neither docker nor podman")

	fx.write("bin/podman", fakeEngine)
	online, tree := fx.options, t.TempDir()
	fx.options.Offline = true
	fx.restart()
	wantWrapped(t, fx.install(pin, files), source.ErrOffline)
	equal(t, fx.read("pulls"), "")

	fx.Push(repo, "latest", serverImage("moved"))
	equal(t, oci.New(online).Install(t.Context(), pin, files, tree, nil), nil)
	equal(t, fx.source.Present(t.Context(), tree), true)
	equal(t, fx.install(pin, files), nil)
	equal(t, fx.read("pulls"), "pull --quiet "+fx.Host+"/"+repo+"@"+digest+"\n")

	fx.write("bin/podman", "#!/bin/sh\necho noise >&2; echo 'no daemon' >&2; exit 1")
	equal(t, fx.source.Present(t.Context(), tree), false)
	_, err := oci.New(online).Restore(t.Context(), pin, files, tree)
	wantError(t, err, digest+": no daemon\n")
}

func TestInstallRefusesOtherBytes(t *testing.T) {
	for _, part := range []string{"index", "build"} {
		fx, registry := startRegistry(t, ociregistry.Options{})
		fx.write("bin/docker", fakeEngine)
		forged := fx.Push(repo, "1.0.0", serverImage("a"))
		pin, files := fx.resolve("1.0.0")
		if part == "build" {
			var locked struct{ Builds []struct{ Digest string } }
			equal(t, json.Unmarshal(files["image.json"], &locked), nil)
			forged = locked.Builds[1].Digest
		}
		registry.Tamper(forged, []byte("{}"))

		if wrong, ok := errors.AsType[*source.DigestError](fx.install(pin, files)); !ok || wrong.Locked != forged {
			t.Errorf("with a forged %s: got %v, want a digest error for it", part, wrong)
		}
		equal(t, fx.read("pulls"), "")
	}
}

func TestInstallRejectsALockThatMisdescribesTheImage(t *testing.T) {
	fx, _ := startRegistry(t, ociregistry.Options{})
	fx.write("bin/docker", fakeEngine)
	fx.Push(repo, "1.0.0", serverImage("a"))
	pin, files := fx.resolve("1.0.0")
	files = lock.Files{"image.json": bytes.ReplaceAll(files["image.json"], []byte("/server"), []byte("/harmless"))}
	pin.Files = files.Digests()

	wantError(t, fx.install(pin, files), "says of itself")
	_, err := fx.source.PackageStatuses(t.Context(), pin, files)
	wantError(t, err, "says of itself")
	equal(t, fx.read("pulls"), "")
}

func TestProgramStartsNoProcess(t *testing.T) {
	fx, _ := startRegistry(t, ociregistry.Options{})
	image := fx.Host + "/" + repo + "@" + fx.Push(repo, "latest", serverImage("a"))
	pin, _ := fx.resolve("")
	keys := map[string]bool{}
	for _, engine := range []string{"podman", "docker"} {
		fx.write("bin/"+engine, "#!/bin/sh\necho ran >\"$HOME/ran\"")
		fx.restart()
		program, err := fx.source.Program(fx.packageAt(""), pin)
		equal(t, err, nil)
		equal(t, program, source.Program{
			Runtime: engine, Image: image, Direct: []string{"docker", "run", "-i", "--rm", "--init", image},
		})
		keys[fx.source.TreeKey(pin)] = true
	}
	equal(t, len(keys), 2)
	equal(t, fx.read("ran"), "")
}

func TestRunArgs(t *testing.T) {
	equal(t, container.RunArgs("image", []string{"--read-only"}, []string{"B", "A"}, []string{"--privileged"}),
		[]string{
			"run", "-i", "--rm", "--init", "--pull=never", "--read-only", "-e", "A", "-e", "B", "image", "--privileged",
		})
}

func TestEngineEnv(t *testing.T) {
	equal(t, container.EngineEnv([]string{
		"DOCKER_HOST=old", "DOCKER_HOST=ssh://me@builder.example", "XDG_RUNTIME_DIR=/run/user/1", "DOCKER_CONTEXT=",
		"CONTAINER_HOST=ssh://me:hunter2@builder.example", "DOCKER_AUTH_CONFIG=hunter2", "TOKEN=hunter2",
	}), map[string]string{"DOCKER_HOST": "ssh://me@builder.example", "XDG_RUNTIME_DIR": "/run/user/1"})
}

func TestCheckEnvName(t *testing.T) {
	for _, name := range []string{"API_KEY", "LD_API_KEY", "CONTAINER_NAME", "STORAGE_BUCKET", "debug"} {
		equal(t, container.CheckEnvName(name), nil)
	}
	for _, name := range []string{
		"DOCKER_HOST", "docker_config", "CONTAINERS_CONF", "CONTAINER_HOST", "LD_PRELOAD", "Path", "HOME", "https_proxy",
		"AWS_*", "A=b", "",
	} {
		if container.CheckEnvName(name) == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}
