package clients

import (
	"path/filepath"
	"strings"

	"mcpm/providers/clients/configfile"
	"mcpm/providers/clients/tree"
	"mcpm/spec/stack"
)

// OffSwitch is a client's own setting, in one of the user's files, that keeps it from starting a project's server.
type OffSwitch struct {
	configfile.Flag
	Path string
	// IsPerProject is false if the setting also stops any server with the same name in the user's other projects.
	IsPerProject bool
}

// OffSwitch returns the setting that switches off the named entry of a project. mainCheckout is the root of the
// project's repository, or of the main checkout for a git worktree. ok is false if the client has no such setting.
func (c *Client) OffSwitch(m Machine, mainCheckout, entryName string) (_ OffSwitch, ok bool) {
	if c.offSwitch == nil {
		return OffSwitch{}, false
	}
	return c.offSwitch(c.Locate(m, stack.ScopeUser, mainCheckout), mainCheckout, entryName), true
}

// HowToSwitchOff tells the user, in one sentence, how to switch off a project's entry in a client that has no
// [Client.OffSwitch].
func (c *Client) HowToSwitchOff(entryName string) string {
	if c == &codex {
		return `Start Codex with "-c mcp_servers.` + entryName + `.enabled=false".`
	}
	return "Switch it off in the list of MCP servers in " + c.Title + "."
}

var enabledFalse = &tree.Node{Kind: tree.Literal, Key: "enabled", Text: "false"}

func claudeOffSwitch(userFile, mainCheckout, entryName string) OffSwitch {
	return OffSwitch{Path: userFile, IsPerProject: true, Flag: configfile.Flag{
		Keys:  []string{"projects", filepath.ToSlash(mainCheckout), "disabledMcpServers"},
		Value: tree.NewString("", entryName),
	}}
}

func copilotOffSwitch(userFile, _, entryName string) OffSwitch {
	return OffSwitch{
		Path: filepath.Join(filepath.Dir(userFile), "settings.json"),
		Flag: configfile.Flag{Keys: []string{"disabledMcpServers"}, Value: tree.NewString("", entryName)},
	}
}

func geminiOffSwitch(userFile, _, entryName string) OffSwitch {
	return OffSwitch{
		Path: filepath.Join(filepath.Dir(userFile), "mcp-server-enablement.json"),
		Flag: configfile.Flag{Keys: []string{strings.ToLower(entryName)}, Value: enabledFalse},
	}
}

// openCodeOffSwitch writes a user entry with only "enabled": false, which OpenCode merges with the project's entry.
// Codex merges entries too, but gets no such switch: with an entry like that, it would not start at all in any other
// project.
func openCodeOffSwitch(userFile, _, entryName string) OffSwitch {
	return OffSwitch{Path: userFile, Flag: configfile.Flag{Keys: []string{"mcp", entryName}, Value: enabledFalse}}
}
