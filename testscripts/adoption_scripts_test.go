package testscripts

import (
	"strings"
	"testing"
)

// With an empty npx cache, import cannot tell that a package needs its install script, so the apply must stop.
func TestAdoptionStopsAtAnInstallScript(t *testing.T) {
	t.Parallel()
	m, _ := adoptionMachine(t)
	const entries = `{"mcpServers": {"Built": {"command": "npx", "args": ["-y", "built-tool"]}}}`
	m.Write("project/.mcp.json", entries)
	m.Mcpm("import")
	output, err := m.Command("mcpm", "apply", "--auto-approve").CombinedOutput()
	if err == nil || !strings.Contains(string(output), "allow_scripts") || m.Read("project/.mcp.json") != entries {
		t.Fatalf("the apply did not stop before the entry: %v\n%s", err, output)
	}

	m.Write("project/stack.hcl", strings.Replace(m.Read("project/stack.hcl"), "policy {", `policy {
install_scripts = "ignore"
unmanaged = "warn"
} #`, 1))
	m.Mcpm("apply", "--auto-approve")
}

func TestAdoptionIgnoresAnUnneededInstallScript(t *testing.T) {
	t.Parallel()
	m, _ := adoptionMachine(t)
	m.Write("project/.mcp.json", `{"mcpServers": {"s": {"command": "npx", "args": ["-y", "protobufjs"]}}}`)
	m.Mcpm("import")
	if output := m.Mcpm("apply", "--auto-approve"); !strings.Contains(output, "1 adopted") {
		t.Errorf("the entry was not adopted:\n%s", output)
	}
}
