package clients

import (
	"mcpm/providers/clients/configfile"
	"mcpm/providers/clients/tree"
)

var openCode = Client{
	ID: "opencode", Title: "OpenCode",
	expansions: OpenCodeBraces,
	loadRules:  loadRules{enabledKey: true, disabledKey: true, merges: true},
	offSwitch:  openCodeOffSwitch,
	user: scopeConfig{
		rejects:          configfile.FlawInvalidEntries,
		rejectionIsFatal: true,
		precedence: []location{
			{path: "$OPENCODE_CONFIG"},
			{path: "$XDG_CONFIG_HOME/opencode/opencode.jsonc"},
			{path: "$XDG_CONFIG_HOME/opencode/opencode.json"},
		},
		readOnlyFiles: []location{{path: "$OPENCODE_CONFIG"}},
		documented:    true,
		format:        &openCodeFormat,
		files: []location{
			{path: "$XDG_CONFIG_HOME/opencode/opencode.jsonc"},
			{path: "$XDG_CONFIG_HOME/opencode/opencode.json", isDefault: true},
		},
		nextStep: "Restart OpenCode.",
	},
	project: scopeConfig{
		rejects:          configfile.FlawInvalidEntries,
		rejectionIsFatal: true,
		precedence: []location{
			{path: ".opencode/opencode.jsonc"}, {path: ".opencode/opencode.json"}, {path: "opencode.jsonc"},
			{path: "opencode.json"},
		},
		documented: true,
		format:     &openCodeFormat,
		files: []location{
			{path: "opencode.jsonc", undocumented: true},
			{path: "opencode.json", isDefault: true},
			{path: ".opencode/opencode.jsonc", undocumented: true},
			{path: ".opencode/opencode.json"},
		},
		nextStep: "Restart OpenCode in this folder.",
	},
	programs:       []string{"opencode"},
	runsInTerminal: true,
	skills: skillFolders{
		project: []string{agentsSkills, claudeSkills, ".opencode/skills"},
		user:    []string{userAgentsSkills, userClaudeSkills, "$XDG_CONFIG_HOME/opencode/skills"},
	},
}

var openCodeFormat = Format{
	Root:  "mcp",
	Group: "servers",
	// A new file gets $schema, because OpenCode would otherwise rewrite the file to add that key.
	Scaffold:       []*tree.Node{{Kind: tree.String, Key: "$schema", Text: "https://opencode.ai/config.json"}},
	Stdio:          configfile.TypeNames{"local"},
	HTTP:           configfile.TypeNames{"remote"},
	SSE:            configfile.TypeNames{"remote"},
	Env:            "environment",
	CommandHasArgs: true,
	Credentials:    []string{"oauth"},
}
