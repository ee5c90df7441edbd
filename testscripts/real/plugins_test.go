//go:build real && linux

package real

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mcpm/providers/disk"
	"mcpm/testscripts/scratch"
)

var pluginInstallers = map[string]string{
	"claude-code": "claude plugin marketplace add ~/market && claude plugin install jot@acme",
	"codex":       "codex plugin marketplace add ~/market && codex plugin add jot@acme",
	"copilot-cli": "copilot plugin marketplace add ~/market && copilot plugin install jot@acme",
	"gemini-cli":  "yes | gemini extensions install ~/market/jot --consent",
}

// Each client installs a plugin whose server has the name of the stack's. The inventory must list it, and must say that
// it replaces the stack's server exactly if the client no longer starts that.
func TestRealPluginsAreInTheInventory(t *testing.T) {
	for _, client := range realClients {
		install, hasPlugins := pluginInstallers[client.id]
		if !hasPlugins {
			continue
		}
		t.Run(client.id, func(t *testing.T) {
			t.Parallel()
			m := scratch.New(t, bin)
			m.Run(m.Command("git", "init", "-q"))
			trustProject(m)
			m.Write("server.js", markingServer)
			script, ours, theirs := filepath.Join(m.Home, "server.js"), m.Home+"/ours", m.Home+"/theirs"
			servers := fmt.Sprintf(`"mcpServers": {"files": {"command": "node", "args": [%q, %q]}}`, script, theirs)
			m.Write("market/.claude-plugin/marketplace.json",
				`{"name": "acme", "owner": {"name": "Acme"}, "plugins": [{"name": "jot", "source": "./jot"}]}`)
			m.Write("market/jot/.claude-plugin/plugin.json", `{"name": "jot", "version": "1.0.0"}`)
			m.Write("market/jot/.mcp.json", "{"+servers+"}")
			m.Write("market/jot/gemini-extension.json", `{"name": "jot", "version": "1.0.0", `+servers+"}")
			m.Write("project/stack.hcl", fmt.Sprintf(
				"stack \"demo\" {}\nclient %q {}\nserver \"files\" { command = [\"node\", %q, %q] }\n",
				client.id, script, ours))
			m.Mcpm("apply", "--auto-approve")
			output, _ := m.Run(withoutNetwork(m, "exec 2>&1\n"+install+"\n"+client.script))
			listed := m.Mcpm("inventory", "--include-home")
			row := regexp.MustCompile(`(?m)^files +\w+ +node +` + client.id + ` +jot.*$`).FindString(listed)
			replaces := strings.Contains(row, "replaces server.files")
			if row == "" || replaces == disk.Exists(ours) || replaces && !disk.Exists(theirs) {
				t.Errorf("the row is %q; the stack's server started: %t, and the plugin's: %t\n%.2000s", row,
					disk.Exists(ours), disk.Exists(theirs), output)
			}
		})
	}
}
