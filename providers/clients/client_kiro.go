package clients

var kiro = Client{
	ID: "kiro", Title: "Kiro",
	expands: Braces,
	loading: loading{disabledKey: true},
	user: config{
		documented: true,
		format:     &kiroFormat,
		files:      []place{{path: "~/.kiro/settings/mcp.json"}},
		nextStep:   "Check the servers in Kiro's MCP panel, or restart Kiro CLI.",
	},
	project: config{
		documented: true,
		format:     &kiroFormat,
		files:      []place{{path: ".kiro/settings/mcp.json"}},
		nextStep:   "Open this folder in Kiro, or restart Kiro CLI in it.",
	},
	programs: []string{"kiro", "kiro-cli"},
	folders:  []place{{path: "~/.kiro"}},
}

var kiroFormat = Format{stdio: untypedStdio, http: untypedHTTP}
