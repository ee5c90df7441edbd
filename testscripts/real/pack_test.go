//go:build real && linux

package real

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"mcpm/testscripts/ociregistry"
	"mcpm/testscripts/scratch"
)

// The second machine gets the real filesystem server and an image from a pack in the reference registry, and then
// runs both without a network.
func TestRealPackByWayOfARegistry(t *testing.T) {
	registry, source := ociregistry.Reference(t), onlineMachine(t)
	registry.Push("acme/box", "1.0.0", serverImage(t, source))
	source.Write("project/stack.hcl", `stack "demo" {}`+filesServer+fmt.Sprintf(`
server "box" {
  source  = "oci:%s/acme/box"
  version = "1.0.0"
  args    = ["stdio"]
}
confine "box" { servers = [server.box] }
`, registry.Host))
	source.Write(".docker/config.json", registry.DockerConfig())
	source.Mcpm("lock")
	packed := source.Mcpm("store", "pack", "oci:"+registry.Host+"/acme/pack:1")
	_, address, _ := strings.Cut(packed, " into ")
	address, _, _ = strings.Cut(address, ".\n")
	t.Log(packed)

	target := scratch.New(t, bin)
	if output, status := target.Run(target.Command("cp", "-R", source.Project, target.Home)); status != 0 {
		t.Fatal(output)
	}
	if output, status := target.Run(target.Command("mcpm", "store", "unpack", address)); status != 1 ||
		!strings.Contains(output, "docker login") {
		t.Errorf("without a login, exit status %d:\n%s", status, output)
	}
	target.Write(".docker/config.json", registry.DockerConfig())
	target.Mcpm("store", "unpack", address)
	output, status := target.Run(withoutNetwork(target, `mcpm apply --frozen --offline --auto-approve &&
		echo '{"jsonrpc":"2.0","id":1,"method":"tools/list"}' | mcpm run files && echo ping | mcpm run box`))
	if status != 0 || !strings.Contains(output, `"name":"read_text_file"`) ||
		!strings.HasSuffix(output, "stdio  ping\n") {
		t.Errorf("exit status %d:\n%s", status, output)
	}
}

func TestRealPodmanRunsAnImageFromAPack(t *testing.T) {
	m := scratch.New(t, bin)
	registry := ociregistry.Start(ociregistry.Options{})
	registry.Push("acme/box", "1.0.0", serverImage(t, m))
	m.Env = append(append(m.Env, ociregistry.Podman(t, registry.Publisher)...),
		"MCPM_HOME="+filepath.Join(m.Home, "near"))
	m.Write("project/stack.hcl", `stack "demo" {}`)
	m.Mcpm("add", "oci:"+registry.Host+"/acme/box:1.0.0", "--", "stdio")
	m.Mcpm("lock")
	m.Mcpm("store", "pack", "box.pack")
	registry.Close()

	m.Env = append(append(m.Env, ociregistry.Podman(t, registry.Publisher)...), "MCPM_HOME="+filepath.Join(m.Home, "far"))
	m.Mcpm("store", "unpack", "box.pack")
	m.Mcpm("apply", "--frozen", "--offline", "--auto-approve")
	run := m.Command("mcpm", "run", "demo/box")
	run.Stdin = strings.NewReader("ping\n")
	if output, status := m.Run(run); status != 0 || !strings.HasSuffix(output, "stdio  ping\n") {
		t.Errorf("exit status %d:\n%s", status, output)
	}
}
