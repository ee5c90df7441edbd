package clients

var amazonQ = Client{
	ID: "amazon-q", Title: "Amazon Q Developer",
	user: config{
		format:   &amazonQFormat,
		files:    []place{{path: "~/.aws/amazonq/mcp.json"}},
		nextStep: "Restart Amazon Q.",
	},
	project: config{
		format:   &amazonQFormat,
		files:    []place{{path: ".amazonq/mcp.json"}},
		nextStep: "Restart Amazon Q in this folder.",
	},
	programs: []string{"qchat"},
}

var amazonQFormat = Format{stdio: untypedStdio, http: typeNames{"http", ""}}
