package clients

import (
	"mcpm/providers/clients/configfile"
)

var lmStudio = Client{
	ID: "lm-studio", Title: "LM Studio",
	expansions: EnvPrefix | Braces,
	user: scopeConfig{
		format:       &Format{Stdio: configfile.UntypedStdio, HTTP: configfile.UntypedHTTP},
		envOverrides: []location{{path: "@.lmstudio-home-pointer/mcp.json"}},
		files:        []location{{path: "~/.lmstudio/mcp.json"}, {path: "~/.cache/lm-studio/mcp.json"}},
		nextStep:     "Restart LM Studio and switch the servers on in a chat.",
	},
	programs: []string{"lms"},
}
