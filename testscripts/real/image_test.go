//go:build real && linux

package real

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mcpm/testscripts/ociregistry"
	"mcpm/testscripts/scratch"
)

const imageServer = `package main

import ("bufio"; "fmt"; "os")

func main() {
	line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	fmt.Print(os.Args[1], " ", os.Getenv("TOKEN"), " ", line)
}
`

// serverImage returns an image whose program prints its argument, its secret and one line of input.
func serverImage(t *testing.T, m *scratch.Machine) ociregistry.Image {
	m.Write("server/main.go", imageServer)
	build := exec.Command("go", "build", "-o", "server", "main.go")
	build.Dir, build.Env = filepath.Join(m.Home, "server"), append(os.Environ(), "CGO_ENABLED=0")
	if output, status := m.Run(build); status != 0 {
		t.Fatal(output)
	}
	return ociregistry.Image{Files: map[string]string{"server": m.Read("server/server")}, Entrypoint: []string{"/server"}}
}

func TestRealPodmanRunsAnAppliedImage(t *testing.T) {
	m := scratch.New(t, bin)
	registry := ociregistry.Start(ociregistry.Options{})
	defer registry.Close()
	registry.Push("acme/box", "1.0.0", serverImage(t, m))

	// The first two variables of Podman's environment are its own HOME and PATH.
	podman := ociregistry.Podman(t, registry.Publisher)
	m.Env = append(append(m.Env, podman...), "MCPM_HOME="+filepath.Join(m.Home, "state"))
	m.Write("project/stack.hcl", `stack "demo" {}`)
	m.Mcpm("add", "oci:"+registry.Host+"/acme/box:1.0.0", "--secret", "TOKEN", "--", "stdio")
	set := m.Command("mcpm", "secret", "set", "token")
	set.Stdin = strings.NewReader("s3cr3t\n")
	m.Run(set)
	m.Mcpm("apply", "--auto-approve")

	// The server must still start after the tag has moved and the registry is down, with the few variables that a
	// client passes.
	registry.Push("acme/box", "1.0.0", ociregistry.Image{
		Files: map[string]string{"server": "other bytes"}, Entrypoint: []string{"/server"},
	})
	registry.SetDown(true)
	run := m.Command("mcpm", "run", "demo/box")
	run.Env, run.Stdin = []string{podman[0], "MCPM_HOME=" + filepath.Join(m.Home, "state")}, strings.NewReader("ping\n")
	if output, status := m.Run(run); status != 0 || !strings.HasSuffix(output, "stdio s3cr3t ping\n") {
		t.Errorf("exit status %d:\n%s", status, output)
	}
}
