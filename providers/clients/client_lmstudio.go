package clients

var lmStudio = Client{
	ID: "lm-studio", Title: "LM Studio",
	expands: EnvPrefix | Braces,
	user: config{
		format:   &Format{stdio: untypedStdio, http: untypedHTTP},
		moved:    []place{{path: "@.lmstudio-home-pointer/mcp.json"}},
		files:    []place{{path: "~/.lmstudio/mcp.json"}, {path: "~/.cache/lm-studio/mcp.json"}},
		nextStep: "Restart LM Studio and switch the servers on in a chat.",
	},
	programs: []string{"lms"},
}
