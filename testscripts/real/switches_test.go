//go:build real && linux

package real

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"mcpm/providers/disk"
	"mcpm/testscripts/scratch"
)

// The entry is the server's own command, so only the client's own switch can stop it.
func TestRealClientsObeyDisableOfADirectServer(t *testing.T) {
	for _, client := range realClients {
		if client.id == "codex" {
			continue // Codex has no such switch.
		}
		t.Run(client.id, func(t *testing.T) {
			t.Parallel()
			m := scratch.New(t, bin)
			m.Run(m.Command("git", "init", "-q"))
			trustProject(m)
			m.Write(".config/opencode/opencode.json", "{}") // mcpm sets no switch for a client that it does not find.
			m.Write("server.js", markingServer)
			mark := filepath.Join(m.Home, "started")
			m.Write("project/stack.hcl", fmt.Sprintf(`stack "demo" { launch = "direct" }
				client %q {}
				server "files" {
				  command    = ["node", %q, %q]
				  entry_name = "My-Files"
				}`, client.id, filepath.Join(m.Home, "server.js"), mark))
			m.Mcpm("apply", "--auto-approve")
			for _, command := range []string{"disable", "enable"} {
				_ = os.Remove(mark)
				m.Mcpm(command, "files")
				output, _ := m.Run(withoutNetwork(m, "exec 2>&1\n"+client.script))
				if started := disk.Exists(mark); started != (command == "enable") {
					t.Errorf("after %s, the server started: %t\n%.3000s", command, started, output)
				}
			}
		})
	}
}
