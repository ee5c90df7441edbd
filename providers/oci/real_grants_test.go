//go:build real && linux

package oci_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"mcpm/providers/container"
	"mcpm/testscripts/ociregistry"
)

const accessProbeScript = `
try() { if (eval "$2") >/dev/null 2>&1; then echo "can $1"; else echo "cannot $1"; fi; }
cd "$1"
try "read a grant" 'cat ../docs*/file'
try "write it" 'echo x >>"$(echo ../docs*)/file"'
try "write a grant" 'echo x >made'
try "write at home" 'echo x >~/made'
try "write in /tmp" 'echo x >/tmp/made'
try "write the image" 'echo x >/opt/made'
try "read what is not granted" 'cat ../key'
try "read it through a protected link" 'cat .mcp.json'
try "read a protected file" 'cat .git/config'
try "write it" 'echo x >>.git/config'
try "move its folder" 'mv .git aside'
try "read a hidden folder" 'cat keys/key'
try "read a grant in it" 'cat keys/open/file'
try "read a hidden file" 'grep fake .env'
try "hold a capability" 'grep "^Cap.*:.*[1-9a-f]" /proc/self/status'
try "gain a privilege" 'grep "^NoNewPrivs:.0" /proc/self/status'
`

const wantAccessReport = `can read a grant
cannot write it
can write a grant
can write at home
can write in /tmp
cannot write the image
cannot read what is not granted
cannot read it through a protected link
can read a protected file
cannot write it
cannot move its folder
cannot read a hidden folder
can read a grant in it
cannot read a hidden file
cannot hold a capability
cannot gain a privilege
`

func TestRealPodmanEnforcesGrants(t *testing.T) {
	fx, _ := startRegistry(t, ociregistry.Options{})
	fx.Push(repo, "latest", ociregistry.Image{
		Layers: [][]byte{ociregistry.System("sh", "cat", "mv", "grep")}, Entrypoint: []string{"/bin/sh", "-c"},
	})
	fx.options.Environ = ociregistry.Podman(t, fx.Publisher)
	fx.restart()
	pin, files := fx.resolve("")
	equal(t, fx.install(pin, files), nil)
	program, err := fx.source.Program(fx.packageAt(""), pin)
	equal(t, err, nil)

	// Podman may run as another user, who has to reach and own what is granted.
	podmanHome := fx.options.Environ[0][len("HOME="):]
	fx.home = filepath.Join(podmanHome, "user")
	// This name has the characters that a mount option must quote.
	const docs = `docs, "x"=y:z`
	for _, name := range []string{
		"p/.git/config", "p/.env", "p/keys/key", "p/keys/open/file", docs + "/file", "own/file", "key",
	} {
		fx.write(name, "fake")
	}
	inHome := func(name string) string { return filepath.Join(fx.home, name) }
	equal(t, os.Symlink(inHome("key"), inHome("p/.mcp.json")), nil)
	equal(t, exec.Command("chown", "-R", "--reference", podmanHome, fx.home).Run(), nil)
	user := ownerOf(t, podmanHome)

	options, err := container.GrantArgs(container.Grants{
		Read: []string{inHome(docs), inHome("p/keys/open")}, Write: []string{inHome("p")}, Home: inHome("own"),
		Protected: []string{inHome("p/.git/config"), inHome("p/.mcp.json")},
		Hidden:    []string{inHome("p/keys"), inHome("p/.env")},
		UID:       user, GID: user, Engine: program.Runtime,
	})
	equal(t, err, nil)
	output, err := podman(fx,
		container.RunArgs(program.Image, options, nil, []string{accessProbeScript, "sh", inHome("p")})...)
	equal(t, err, nil)
	equal(t, output, wantAccessReport)
	equal(t, ownerOf(t, inHome("p/made")), user)
	equal(t, fx.read("own/made"), "x\n")
}

func ownerOf(t *testing.T, path string) int {
	t.Helper()
	var stat syscall.Stat_t
	equal(t, syscall.Stat(path, &stat), nil)
	return int(stat.Uid)
}
