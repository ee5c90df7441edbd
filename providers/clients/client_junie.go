package clients

var junie = Client{
	ID: "junie", Title: "Junie",
	expands: EnvPrefix | Braces,
	user: config{
		format:   &junieFormat,
		files:    []place{{path: "~/.junie/mcp/mcp.json"}},
		nextStep: "Restart Junie.",
	},
	project: config{
		format:   &junieFormat,
		files:    []place{{path: ".junie/mcp/mcp.json"}},
		nextStep: "Restart Junie in this folder.",
	},
	programs: []string{"junie"},
	folders:  []place{{path: "~/.junie"}},
}

var junieFormat = Format{stdio: untypedStdio, http: untypedHTTP}
