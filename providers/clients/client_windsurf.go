package clients

import (
	"mcpm/providers/clients/configfile"
)

var windsurf = Client{
	ID: "windsurf", Title: "Windsurf",
	expansions: EnvPrefix | EditorVariables,
	loadRules:  loadRules{disabledKey: true},
	user: scopeConfig{
		readOnlyFiles: []location{{path: "~/.codeium/mcp_config.json"}},
		format:        &windsurfFormat,
		// The first two paths belong to Devin Desktop, which is the product's newer name.
		files: []location{
			{path: "$XDG_CONFIG_HOME/devin/mcp_config.json", systems: linux | macOS},
			{path: "APP/devin/mcp_config.json", systems: windows},
			{path: "~/.codeium/windsurf/mcp_config.json", isDefault: true},
		},
		nextStep: "Refresh the MCP servers in Windsurf, or restart it.",
	},
	project: scopeConfig{
		precedence:    []location{{path: ".devin/mcp_config.local.json"}},
		readOnlyFiles: []location{{path: ".devin/mcp_config.local.json"}},
		format:        &windsurfFormat,
		files:         []location{{path: ".devin/mcp_config.json"}},
		nextStep:      "Open this folder in Devin Desktop; versions still named Windsurf need scope = \"user\".",
	},
	programs: []string{"windsurf"},
	tools:    toolLimits{maxTools: 100},
	skills: skillFolders{
		project: []string{agentsSkills, ".devin/skills", ".windsurf/skills"},
		user:    []string{userAgentsSkills, "~/.codeium/windsurf/skills"},
	},
}

var windsurfFormat = Format{
	Stdio: configfile.UntypedStdio, HTTP: configfile.UntypedHTTP, SSE: configfile.UntypedSSE, URL: "serverUrl",
	OtherURL: "url",
}
