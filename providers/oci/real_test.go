//go:build real && linux

package oci_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"mcpm/providers/container"
	"mcpm/providers/source"
	"mcpm/testscripts/ociregistry"
)

// startRealRegistry runs the reference registry with a password. The fixture has not logged in to it.
func startRealRegistry(t *testing.T) *fixture { return newFixture(t, ociregistry.Reference(t)) }

func TestRealRegistry(t *testing.T) {
	fx := startRealRegistry(t)
	first := fx.Push(repo, "1.0.0", serverImage("first"))
	wantError(t, fx.tryResolve("1.0.0"), "docker login")

	fx.write(".docker/config.json", fx.DockerConfig())
	fx.restart()
	pin, files := fx.resolve("^1")
	equal(t, pin.Digest, first)
	equal(t, fx.listing(pin, files).ServerName, "com.example/notes")
	checkBundles(t, fx)

	fx.Delete(repo, first)
	equal(t, fx.listing(pin, files).Gone, true)
	second := fx.Push(repo, "1.0.0", serverImage("second"))
	equal(t, fx.listing(pin, files).Mismatch, &source.DigestError{
		Package: fx.Host + "/" + repo + ":1.0.0", Locked: first, Got: second,
	})
}

func TestRealPodmanRunsTheLockedDigest(t *testing.T) {
	fx := startRealRegistry(t)
	build := exec.Command("go", "build", "-ldflags=-s", "-o", filepath.Join(fx.home, "echo"), "./testdata/echo")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	image := serverImage(fx.read("echo"))
	image.Platforms = []string{"linux/" + runtime.GOARCH}
	fx.Push(repo, "latest", image)

	fx.options.Environ = ociregistry.Podman(t, fx.Publisher)
	fx.restart()
	pin, files := fx.resolve("")
	fx.Push(repo, "latest", serverImage("the tag has moved"))
	tree := t.TempDir()
	equal(t, fx.source.Install(t.Context(), pin, files, tree, nil), nil)
	equal(t, fx.source.Present(t.Context(), tree), true)

	program, err := fx.source.Program(fx.packageAt(""), pin)
	equal(t, err, nil)
	run := func() (string, error) {
		return podman(fx, container.RunArgs(program.Image, nil, []string{"TOKEN"}, []string{"--flag"})...)
	}
	output, err := run()
	equal(t, err, nil)
	equal(t, output, "hello [--flag] TOKEN=passed OTHER=\n")

	_, err = podman(fx, "image", "prune", "--all", "--force")
	equal(t, err, nil)
	_, err = run()
	wantError(t, err, "image not known")
	equal(t, fx.source.Present(t.Context(), tree), false)
	same, err := fx.source.Restore(t.Context(), pin, files, tree)
	equal(t, err, nil)
	equal(t, same, true)
	equal(t, fx.source.Present(t.Context(), tree), true)
}

// podman runs Podman with the environment of a launch: a home, the engine's variables and the server's variables.
func podman(fx *fixture, args ...string) (string, error) {
	home := strings.TrimPrefix(fx.options.Environ[0], "HOME=")
	command := exec.CommandContext(fx.t.Context(), filepath.Join(home, "bin", "podman"), args...)
	command.Env = []string{"HOME=" + home, "TOKEN=passed", "OTHER=kept back"}
	for name, value := range container.EngineEnv(fx.options.Environ) {
		command.Env = append(command.Env, name+"="+value)
	}
	var stderr bytes.Buffer
	command.Stdin, command.Stderr = strings.NewReader("hello\n"), &stderr
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, &stderr)
	}
	return string(output), nil
}
