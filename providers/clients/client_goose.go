package clients

import (
	"mcpm/providers/clients/configfile"
	"mcpm/providers/clients/tree"
)

var goose = Client{
	ID: "goose", Title: "Goose",
	expansions: Braces,
	loadRules:  loadRules{enabledKey: true},
	user: scopeConfig{
		documented: true,
		format: &Format{
			Syntax:    configfile.SyntaxYAML,
			Root:      "extensions",
			Stdio:     configfile.TypeNames{"stdio"},
			HTTP:      configfile.TypeNames{"streamable_http"},
			BuiltIn:   []string{"builtin", "platform", "frontend"},
			Command:   "cmd",
			Env:       "envs",
			URL:       "uri",
			NeedsArgs: true,
			NeedsName: true,
			Defaults: []*tree.Node{
				{Kind: tree.String, Key: "description"},
				{Kind: tree.Literal, Key: "enabled", Text: "true"},
			},
		},
		envOverrides: []location{{path: "$GOOSE_PATH_ROOT/config/config.yaml"}},
		files: []location{
			{path: "$XDG_CONFIG_HOME/goose/config.yaml", systems: linux | macOS},
			{path: "APP/Block/goose/config/config.yaml", systems: windows},
		},
		nextStep: "Start a new Goose session.",
	},
	// No program is listed, because a database migration tool is also called goose.
	runsInTerminal: true,
	skills: skillFolders{
		project: []string{agentsSkills, claudeSkills, ".goose/skills"},
		user:    []string{userAgentsSkills, userClaudeSkills, "~/.config/goose/skills"},
	},
}
