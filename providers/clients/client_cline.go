package clients

var cline = Client{
	ID: "cline", Title: "Cline",
	expands: EnvPrefix,
	loading: loading{disabledKey: true},
	user: config{
		rejects: comments | trailingCommas | badEntries,
		format: &Format{
			stdio:   typeNames{"stdio", ""},
			http:    typeNames{"streamableHttp"},
			sse:     typeNames{"sse", ""},
			nested:  "transport",
			forward: "${env:NAME}",
		},
		moved: []place{
			{path: "$CLINE_MCP_SETTINGS_PATH"},
			{path: "$CLINE_DATA_DIR/settings/cline_mcp_settings.json"},
			{path: "$CLINE_DIR/data/settings/cline_mcp_settings.json"},
		},
		files: []place{
			{path: "~/.cline/data/settings/cline_mcp_settings.json"},
			{path: "APP/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"},
		},
		nextStep: "Check the servers in Cline's MCP panel, which follows the file.",
	},
	programs: []string{"cline"},
	folders:  []place{{path: "~/.cline"}},
	withheld: envFilter{allBut: sdkEnvironment},
}
