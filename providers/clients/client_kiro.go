package clients

import (
	"mcpm/providers/clients/configfile"
)

var kiro = Client{
	ID: "kiro", Title: "Kiro",
	expansions: Braces,
	loadRules:  loadRules{disabledKey: true},
	user: scopeConfig{
		documented: true,
		format:     &kiroFormat,
		files:      []location{{path: "~/.kiro/settings/mcp.json"}},
		nextStep:   "Check the servers in Kiro's MCP panel, or restart Kiro CLI.",
	},
	project: scopeConfig{
		documented: true,
		format:     &kiroFormat,
		files:      []location{{path: ".kiro/settings/mcp.json"}},
		nextStep:   "Open this folder in Kiro, or restart Kiro CLI in it.",
	},
	programs: []string{"kiro", "kiro-cli"},
	folders:  []location{{path: "~/.kiro"}},
	skills: skillFolders{
		project: []string{".kiro/skills"},
		user:    []string{"~/.kiro/skills"},
	},
}

var kiroFormat = Format{Stdio: configfile.UntypedStdio, HTTP: configfile.UntypedHTTP}
