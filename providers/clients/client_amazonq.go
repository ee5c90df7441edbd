package clients

import (
	"mcpm/providers/clients/configfile"
)

var amazonQ = Client{
	ID: "amazon-q", Title: "Amazon Q Developer",
	expansions: EnvPrefix | Braces,
	loadRules:  loadRules{disabledKey: true},
	user: scopeConfig{
		readOnlyFiles: []location{
			{path: "~/.aws/amazonq/default.json"}, {path: "~/.aws/amazonq/agents/*.json"},
			{path: "~/.aws/amazonq/cli-agents/*.json"},
		},
		documented: true,
		format:     &amazonQFormat,
		files:      []location{{path: "~/.aws/amazonq/mcp.json"}},
		nextStep:   "Restart Amazon Q.",
	},
	project: scopeConfig{
		readOnlyFiles: []location{{path: ".amazonq/default.json"}},
		documented:    true,
		format:        &amazonQFormat,
		files:         []location{{path: ".amazonq/mcp.json"}},
		nextStep:      "Restart Amazon Q in this folder.",
	},
	programs:       []string{"qchat"},
	runsInTerminal: true,
}

var amazonQFormat = Format{Stdio: configfile.UntypedStdio, HTTP: configfile.TypeNames{"http", ""}}
