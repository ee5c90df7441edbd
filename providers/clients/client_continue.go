package clients

import (
	"mcpm/providers/clients/configfile"
	"mcpm/providers/clients/tree"
)

var continueDev = Client{
	ID: "continue", Title: "Continue",
	expansions: ContinueSecrets,
	user: scopeConfig{
		// The vendor documents config.yaml, but not this folder.
		readOnlyFiles: []location{{path: "~/.continue/mcpServers/*.json", format: &commonFormat, undocumented: true}},
		documented:    true,
		format:        &continueFormat,
		envOverrides:  []location{{path: "$CONTINUE_GLOBAL_DIR/config.yaml"}},
		files:         []location{{path: "~/.continue/config.yaml"}},
		nextStep:      "Reload Continue's configuration and switch to agent mode.",
	},
	project: scopeConfig{
		readOnlyFiles: []location{
			{path: ".continue/mcpServers/*.yaml"},
			{path: ".continue/mcpServers/*.yml"},
			{path: ".continue/mcpServers/*.json", format: &commonFormat},
		},
		documented: true,
		format:     &continueFormat,
		files:      []location{{path: ".continue/mcpServers/mcpm.yaml"}},
		nextStep:   "Open this folder, reload Continue's configuration and switch to agent mode.",
	},
	skills: skillFolders{
		project: []string{".continue/skills"},
		user:    []string{"~/.continue/skills"},
	},
}

var continueFormat = Format{
	Syntax: configfile.SyntaxYAML,
	IsList: true,
	Scaffold: []*tree.Node{
		{Kind: tree.String, Key: "name", Text: "mcpm"},
		{Kind: tree.String, Key: "version", Text: "1.0.0"},
		{Kind: tree.String, Key: "schema", Text: "v1"},
	},
	Stdio:       configfile.UntypedStdio,
	HTTP:        configfile.TypeNames{"streamable-http", ""},
	SSE:         configfile.TypeNames{"sse"},
	NeedsName:   true,
	HeadersIn:   "requestOptions",
	Credentials: []string{"apiKey"},
}
