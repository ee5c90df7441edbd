package clients

var amazonQ = Client{
	ID: "amazon-q", Title: "Amazon Q Developer",
	expands: EnvPrefix | Braces,
	loading: loading{disabledKey: true},
	user: config{
		also: []place{
			{path: "~/.aws/amazonq/default.json"}, {path: "~/.aws/amazonq/agents/*.json"},
			{path: "~/.aws/amazonq/cli-agents/*.json"},
		},
		documented: true,
		format:     &amazonQFormat,
		files:      []place{{path: "~/.aws/amazonq/mcp.json"}},
		nextStep:   "Restart Amazon Q.",
	},
	project: config{
		also:       []place{{path: ".amazonq/default.json"}},
		documented: true,
		format:     &amazonQFormat,
		files:      []place{{path: ".amazonq/mcp.json"}},
		nextStep:   "Restart Amazon Q in this folder.",
	},
	programs: []string{"qchat"},
	terminal: true,
}

var amazonQFormat = Format{stdio: untypedStdio, http: typeNames{"http", ""}}
