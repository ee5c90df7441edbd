package clients

var copilotCLI = Client{
	ID: "copilot-cli", Title: "GitHub Copilot CLI",
	expands: Braces | BareNames,
	loading: loading{disabledKey: true, userWinsBelowRoot: true, lists: copilotLists},
	user: config{
		documented: true,
		format:     &mcpJSON,
		moved:      []place{{path: "$COPILOT_HOME/mcp-config.json"}},
		files:      []place{{path: "~/.copilot/mcp-config.json"}},
		nextStep:   "Restart Copilot CLI.",
	},
	project: config{
		rejects:    notStrictJSON,
		documented: true,
		format:     &Format{stdio: mcpJSON.stdio, http: mcpJSON.http, sse: mcpJSON.sse, rootOptional: true},
		// A new .mcp.json would hide the servers in .github/mcp.json.
		files:    []place{{path: ".mcp.json"}, {path: ".github/mcp.json"}},
		nextStep: "Restart Copilot CLI in this folder and trust the folder, or it ignores the project's servers.",
	},
	programs: []string{"copilot"},
	withheld: envFilter{containing: []string{"COPILOT_PROVIDER_"}},
	tools:    toolLimits{name: "SERVER-TOOL", longest: 128, plain: true},
	terminal: true,
	trust:    trust{beside: "config.json", folders: copilotTrusted},
}

var copilotSystem = []place{
	{path: "/etc/github-copilot", on: linux},
	{path: "/Library/Application Support/GitHubCopilot", on: macOS},
	{path: "$ProgramFiles/GitHubCopilot", on: windows},
}
