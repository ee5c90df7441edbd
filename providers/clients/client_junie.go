package clients

import (
	"mcpm/providers/clients/configfile"
)

var junie = Client{
	ID: "junie", Title: "Junie",
	expansions: EnvPrefix | Braces,
	user: scopeConfig{
		format:   &junieFormat,
		files:    []location{{path: "~/.junie/mcp/mcp.json"}},
		nextStep: "Restart Junie.",
	},
	project: scopeConfig{
		format:   &junieFormat,
		files:    []location{{path: ".junie/mcp/mcp.json"}},
		nextStep: "Restart Junie in this folder.",
	},
	programs: []string{"junie"},
	folders:  []location{{path: "~/.junie"}},
	skills: skillFolders{
		project: []string{".junie/skills"},
		user:    []string{"~/.junie/skills"},
	},
}

var junieFormat = Format{Stdio: configfile.UntypedStdio, HTTP: configfile.UntypedHTTP}
