package clients

import (
	"mcpm/providers/clients/configfile"
)

var vsCode = Client{
	ID: "vscode", Title: "Visual Studio Code",
	expansions: EnvPrefix | EditorVariables | Tilde,
	loadRules:  loadRules{ignoresCase: true},
	user: scopeConfig{
		readOnlyFiles: []location{
			{path: "APP/Code/User/profiles/*/mcp.json", undocumented: true},
			{path: "APP/Code/User/settings.json", keyPath: []string{"mcp", "servers"}},
		},
		documented: true,
		synced:     true,
		format:     &vsCodeFormat,
		envOverrides: []location{
			{path: "$VSCODE_PORTABLE/user-data/User/mcp.json"},
			{path: "$VSCODE_APPDATA/Code/User/mcp.json"},
		},
		files: []location{
			{path: "APP/Code/User/mcp.json"}, {path: "APP/Code - Insiders/User/mcp.json", undocumented: true},
		},
		nextStep: "Start the servers from \"MCP: List Servers\" in VS Code and trust them when asked.",
	},
	project: scopeConfig{
		precedence: []location{{path: ".vscode/mcp.json"}, {path: ".mcp.json", format: &mcpJSON}},
		readOnlyFiles: []location{
			{path: ".vscode/settings.json", keyPath: []string{"mcp", "servers"}, undocumented: true},
			{path: "*.code-workspace", keyPath: []string{"settings", "mcp", "servers"}},
		},
		documented: true,
		format:     &vsCodeFormat,
		files:      []location{{path: ".vscode/mcp.json"}},
		nextStep:   "Open this folder in VS Code, trust it and start the servers from \"MCP: List Servers\".",
	},
	programs: []string{"code", "code-insiders"},
	tools:    toolLimits{nameTemplate: "mcp_SERVER_TOOL", maxLength: 64, truncates: true, maxTools: 128},
	skills: skillFolders{
		project: []string{agentsSkills, claudeSkills, ".github/skills"},
		user:    []string{userAgentsSkills, userClaudeSkills, "~/.copilot/skills"},
	},
}

var vsCodeFormat = Format{
	Root:        "servers",
	Stdio:       configfile.TypeNames{"stdio", ""},
	HTTP:        configfile.TypeNames{"http", ""},
	SSE:         configfile.TypeNames{"sse"},
	Credentials: []string{"oauth"},
}
