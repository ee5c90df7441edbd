//go:build real && linux

package real

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcpm/providers/disk"
	"mcpm/spec/sorted"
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

// Each client installs a plugin with skills in its default folder, in a subfolder of that, and in the second round also
// in a folder that the manifest declares. The inventory must list exactly the skills that the client has, by its names.
func TestRealPluginSkillsAreInTheInventory(t *testing.T) {
	for id, install := range pluginInstallers {
		for round, declared := range map[string]string{"default": "", "declared": `, "skills": "./more"`} {
			t.Run(id+"/"+round, func(t *testing.T) {
				t.Parallel()
				m := scratch.New(t, bin)
				m.Run(m.Command("git", "init", "-q"))
				trustProject(m)
				m.Write("market/.claude-plugin/marketplace.json",
					`{"name": "acme", "owner": {"name": "Acme"}, "plugins": [{"name": "jot", "source": "./jot"}]}`)
				m.Write("market/jot/.claude-plugin/plugin.json", `{"name": "jot", "version": "1.0.0"`+declared+"}")
				m.Write("market/jot/gemini-extension.json", `{"name": "jot", "version": "1.0.0"}`)
				for dir, name := range map[string]string{
					"skills/memo-folder": "memo-named", "skills/group/memo-deep": "memo-deep", "more/memo-more": "memo-more",
				} {
					m.Write("market/jot/"+dir+"/SKILL.md", "---\nname: "+name+"\ndescription: Takes notes.\n---\nWrite.\n")
				}
				output, _ := m.Run(withoutNetwork(m, "export NO_PROXY=127.0.0.1; exec 2>&1\n{ "+install+"; } >/dev/null 2>&1\n"+
					skillListers[id]))
				// A name starts an item of a list, an XML element or a line, depending on the client.
				loaded := memoSkills(`(?:- |<name>|\n)`, output)
				listed := memoSkills(`\n`, m.Mcpm("inventory", "--include-home"))
				if len(loaded) == 0 || !slices.Equal(loaded, listed) {
					t.Errorf("the client has %q, and the inventory %q:\n%.2000s", loaded, listed, output)
				}
			})
		}
	}
}

// memoSkills returns the names of the test's skills that follow a pattern in a text.
func memoSkills(before, text string) (names []string) {
	for _, match := range regexp.MustCompile(before+`((?:jot:)?memo-\w+)`).FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return sorted.Union(names)
}
