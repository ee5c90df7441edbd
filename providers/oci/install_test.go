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
	w, _ := start(t, ociregistry.Options{})
	digest := w.Push(repo, "latest", server("a"))
	pin, files := w.resolve("")
	wantError(t, w.install(pin, files), "neither docker nor podman")

	w.write("bin/podman", fakeEngine)
	online, tree := w.options, t.TempDir()
	w.options.Offline = true
	w.restart()
	wantWrapped(t, w.install(pin, files), source.ErrOffline)
	equal(t, w.read("pulls"), "")

	w.Push(repo, "latest", server("moved"))
	equal(t, oci.New(online).Install(t.Context(), pin, files, tree, nil), nil)
	equal(t, w.source.Present(t.Context(), tree), true)
	equal(t, w.install(pin, files), nil)
	equal(t, w.read("pulls"), "pull --quiet "+w.Host+"/"+repo+"@"+digest+"\n")

	w.write("bin/podman", "#!/bin/sh\necho noise >&2; echo 'no daemon' >&2; exit 1")
	equal(t, w.source.Present(t.Context(), tree), false)
	_, err := oci.New(online).Restore(t.Context(), pin, files, tree)
	wantError(t, err, digest+": no daemon\n")
}

func TestInstallRefusesOtherBytes(t *testing.T) {
	for _, part := range []string{"index", "build"} {
		w, registry := start(t, ociregistry.Options{})
		w.write("bin/docker", fakeEngine)
		forged := w.Push(repo, "1.0.0", server("a"))
		pin, files := w.resolve("1.0.0")
		if part == "build" {
			var locked struct{ Builds []struct{ Digest string } }
			equal(t, json.Unmarshal(files["image.json"], &locked), nil)
			forged = locked.Builds[1].Digest
		}
		registry.Tamper(forged, []byte("{}"))

		if wrong, ok := errors.AsType[*source.DigestError](w.install(pin, files)); !ok || wrong.Locked != forged {
			t.Errorf("with a forged %s: got %v", part, wrong)
		}
		equal(t, w.read("pulls"), "")
	}
}

func TestInstallRefusesALockThatMisleads(t *testing.T) {
	w, _ := start(t, ociregistry.Options{})
	w.write("bin/docker", fakeEngine)
	w.Push(repo, "1.0.0", server("a"))
	pin, files := w.resolve("1.0.0")
	files = lock.Files{"image.json": bytes.ReplaceAll(files["image.json"], []byte("/server"), []byte("/harmless"))}
	pin.Files = files.Digests()

	wantError(t, w.install(pin, files), "says of itself")
	_, err := w.source.Listings(t.Context(), pin, files)
	wantError(t, err, "says of itself")
	equal(t, w.read("pulls"), "")
}

func TestProgramStartsNoProcess(t *testing.T) {
	w, _ := start(t, ociregistry.Options{})
	image := w.Host + "/" + repo + "@" + w.Push(repo, "latest", server("a"))
	pin, _ := w.resolve("")
	keys := map[string]bool{}
	for _, engine := range []string{"podman", "docker"} {
		w.write("bin/"+engine, "#!/bin/sh\necho ran >\"$HOME/ran\"")
		w.restart()
		program, err := w.source.Program(w.want(""), pin)
		equal(t, err, nil)
		equal(t, program, source.Program{
			Runtime: engine, Image: image, Direct: []string{"docker", "run", "-i", "--rm", "--init", image},
		})
		keys[w.source.TreeKey(pin)] = true
	}
	equal(t, len(keys), 2)
	equal(t, w.read("ran"), "")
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
