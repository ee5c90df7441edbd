package clients

var windsurf = Client{
	ID: "windsurf", Title: "Windsurf",
	expands: EnvPrefix | EditorVariables,
	loading: loading{disabledKey: true},
	user: config{
		also:   []place{{path: "~/.codeium/mcp_config.json"}},
		format: &windsurfFormat,
		// The product's newer name is Devin Desktop.
		files: []place{
			{path: "$XDG_CONFIG_HOME/devin/mcp_config.json", on: linux | macOS},
			{path: "APP/devin/mcp_config.json", on: windows},
			{path: "~/.codeium/windsurf/mcp_config.json", usual: true},
		},
		nextStep: "Refresh the MCP servers in Windsurf, or restart it.",
	},
	project: config{
		ranked:   []place{{path: ".devin/mcp_config.local.json"}},
		also:     []place{{path: ".devin/mcp_config.local.json"}},
		format:   &windsurfFormat,
		files:    []place{{path: ".devin/mcp_config.json"}},
		nextStep: "Open this folder in Devin Desktop; versions still named Windsurf need scope = \"user\".",
	},
	programs: []string{"windsurf"},
	tools:    toolLimits{most: 100},
}

var windsurfFormat = Format{stdio: untypedStdio, http: untypedHTTP, sse: untypedSSE, url: "serverUrl", otherURL: "url"}
