//go:build real && linux

package real

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpm/plan/audit/allowlist"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/testscripts/scratch"
)

// markingServer leaves a file when it starts, whether or not the client reports that.
const markingServer = `require("fs").writeFileSync(process.argv[2], "");
require("readline").createInterface({input: process.stdin}).on("line", line => {
  const {id, method, params} = JSON.parse(line);
  const result = method != "initialize" ? {tools: []} :
    {protocolVersion: params.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: "m", version: "1"}};
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, result}));
});`

// etcOverlay gives a script an /etc of its own, so that the administrator's files never reach the machine's.
const etcOverlay = `mount -t tmpfs none "$HOME/overlay" && mkdir "$HOME/overlay/upper" "$HOME/overlay/work" &&
mount -t overlay none -o "lowerdir=/etc,upperdir=$HOME/overlay/upper,workdir=$HOME/overlay/work" /etc || exit 1
`

// Each client first runs with no list, which shows that it would start the server outside the stack.
func TestRealClientsRefuseServersOutsideTheStack(t *testing.T) {
	for _, client := range realClients {
		file, err := allowlist.Lookup(client.id)
		if err != nil {
			continue
		}
		t.Run(client.id, func(t *testing.T) {
			t.Parallel()
			m := scratch.New(t, bin)
			m.Run(m.Command("git", "init", "-q"))
			trustProject(m)
			m.Write("server.js", markingServer)
			m.Write("overlay/.keep", "")
			script, inside, outside := filepath.Join(m.Home, "server.js"), m.Home+"/inside", m.Home+"/outside"
			stray := fmt.Sprintf(`{"mcpServers": {"stray": {"command": "node", "args": [%q, %q]}}}`, script, outside)
			m.Write("project/.mcp.json", stray)
			m.Write("project/.gemini/settings.json", stray)
			m.Write("project/.codex/config.toml",
				fmt.Sprintf("[mcp_servers.stray]\ncommand = \"node\"\nargs = [%q, %q]\n", script, outside))
			apply := func(attributes string) {
				m.Write("project/stack.hcl", fmt.Sprintf(
					"stack \"demo\" {}\nclient %q { %s }\nserver \"files\" { command = [\"node\", %q, %q] }\n",
					client.id, attributes, script, inside))
				m.Mcpm("apply", "--auto-approve")
			}
			check := func(list, setUp string, wantOutside bool) {
				_, _ = os.Remove(inside), os.Remove(outside)
				// Codex's script ends at the first server that is ready, so the other gets time to start.
				session := strings.Replace(client.script, "} | codex", "sleep 2; } | codex", 1)
				output, _ := m.Run(withoutNetwork(m, "exec 2>&1\n"+setUp+session))
				if !disk.Exists(inside) || disk.Exists(outside) != wantOutside {
					t.Errorf("with %s, the stack's server started: %t, and the other: %t\n%.3000s", list, disk.Exists(inside),
						disk.Exists(outside), output)
				}
			}
			apply("")
			check("no list", "", true)
			check("the administrator's list", etcOverlay+fmt.Sprintf(
				"mkdir -p %s && mcpm allow-list %s --stack demo --stack other >%s || exit 1\n",
				filepath.Dir(file.Linux), client.id, file.Linux), false)
			if reader, _ := clients.Lookup(client.id); reader.AllowList() != nil {
				apply("enforce = true")
				check("the project's list", "", false)
			}
		})
	}
}
