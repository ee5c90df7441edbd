package clients

import "mcpm/providers/clients/tree"

var continueDev = Client{
	ID: "continue", Title: "Continue",
	expands: ContinueSecrets,
	user: config{
		also:       []place{{path: "~/.continue/mcpServers/*.json", format: &commonFormat, convention: true}},
		documented: true,
		format:     &continueFormat,
		moved:      []place{{path: "$CONTINUE_GLOBAL_DIR/config.yaml"}},
		files:      []place{{path: "~/.continue/config.yaml"}},
		nextStep:   "Reload Continue's configuration and switch to agent mode.",
	},
	project: config{
		also: []place{
			{path: ".continue/mcpServers/*.yaml"},
			{path: ".continue/mcpServers/*.yml"},
			{path: ".continue/mcpServers/*.json", format: &commonFormat},
		},
		documented: true,
		format:     &continueFormat,
		files:      []place{{path: ".continue/mcpServers/mcpm.yaml"}},
		nextStep:   "Open this folder, reload Continue's configuration and switch to agent mode.",
	},
}

var continueFormat = Format{
	syntax: syntaxYAML,
	isList: true,
	scaffold: []*tree.Node{
		{Kind: tree.String, Key: "name", Text: "mcpm"},
		{Kind: tree.String, Key: "version", Text: "1.0.0"},
		{Kind: tree.String, Key: "schema", Text: "v1"},
	},
	stdio:       untypedStdio,
	http:        typeNames{"streamable-http", ""},
	sse:         typeNames{"sse"},
	needsName:   true,
	headersIn:   "requestOptions",
	credentials: []string{"apiKey"},
}
