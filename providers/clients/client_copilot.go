package clients

import (
	"mcpm/providers/clients/configfile"
)

var copilotCLI = Client{
	ID: "copilot-cli", Title: "GitHub Copilot CLI",
	expansions: Braces | BareNames,
	loadRules:  loadRules{disabledKey: true, userWinsBelowRoot: true, checkSettings: checkCopilotSettings},
	offSwitch:  copilotOffSwitch,
	user: scopeConfig{
		documented:   true,
		format:       &mcpJSON,
		envOverrides: []location{{path: "$COPILOT_HOME/mcp-config.json"}},
		files:        []location{{path: "~/.copilot/mcp-config.json"}},
		nextStep:     "Restart Copilot CLI.",
	},
	project: scopeConfig{
		rejects:    configfile.NotStrictJSON,
		documented: true,
		format:     &Format{Stdio: mcpJSON.Stdio, HTTP: mcpJSON.HTTP, SSE: mcpJSON.SSE, RootOptional: true},
		// mcpm writes to .github/mcp.json if only that file exists, because a new .mcp.json would hide its servers.
		files:    []location{{path: ".mcp.json"}, {path: ".github/mcp.json"}},
		nextStep: "Restart Copilot CLI in this folder and trust the folder, or it ignores the project's servers.",
	},
	programs:       []string{"copilot"},
	hiddenEnv:      envFilter{containing: []string{"COPILOT_PROVIDER_"}},
	tools:          toolLimits{nameTemplate: "SERVER-TOOL", maxLength: 128, rejectsDots: true},
	runsInTerminal: true,
	trust:          trustRules{fileName: "config.json", folders: copilotTrustedFolders},
	skills: skillFolders{
		project: []string{agentsSkills, claudeSkills, ".github/skills"},
		user:    []string{userAgentsSkills, "~/.copilot/skills"},
	},
}

var copilotAdminDirs = []location{
	{path: "/etc/github-copilot", systems: linux},
	{path: "/Library/Application Support/GitHubCopilot", systems: macOS},
	{path: "$ProgramFiles/GitHubCopilot", systems: windows},
}
