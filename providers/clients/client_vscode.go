package clients

var vsCode = Client{
	ID: "vscode", Title: "Visual Studio Code",
	expands: EnvPrefix | EditorVariables | Tilde,
	loading: loading{anyCase: true},
	user: config{
		also: []place{
			{path: "APP/Code/User/profiles/*/mcp.json", convention: true},
			{path: "APP/Code/User/settings.json", under: []string{"mcp", "servers"}},
		},
		documented: true,
		format:     &vsCodeFormat,
		moved: []place{
			{path: "$VSCODE_PORTABLE/user-data/User/mcp.json"},
			{path: "$VSCODE_APPDATA/Code/User/mcp.json"},
		},
		files:    []place{{path: "APP/Code/User/mcp.json"}, {path: "APP/Code - Insiders/User/mcp.json", convention: true}},
		nextStep: "Start the servers from \"MCP: List Servers\" in VS Code and trust them when asked.",
	},
	project: config{
		ranked: []place{{path: ".vscode/mcp.json"}, {path: ".mcp.json", format: &mcpJSON}},
		also: []place{
			{path: ".vscode/settings.json", under: []string{"mcp", "servers"}, convention: true},
			{path: "*.code-workspace", under: []string{"settings", "mcp", "servers"}},
		},
		documented: true,
		format:     &vsCodeFormat,
		files:      []place{{path: ".vscode/mcp.json"}},
		nextStep:   "Open this folder in VS Code, trust it and start the servers from \"MCP: List Servers\".",
	},
	programs: []string{"code", "code-insiders"},
	tools:    toolLimits{name: "mcp_SERVER_TOOL", longest: 64, cuts: true, most: 128},
}

var vsCodeFormat = Format{
	root:        "servers",
	stdio:       typeNames{"stdio", ""},
	http:        typeNames{"http", ""},
	sse:         typeNames{"sse"},
	credentials: []string{"oauth"},
}
