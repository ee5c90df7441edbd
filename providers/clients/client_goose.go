package clients

import "mcpm/providers/clients/tree"

var goose = Client{
	ID: "goose", Title: "Goose",
	expands: Braces,
	loading: loading{enabledKey: true},
	user: config{
		documented: true,
		format: &Format{
			syntax:    syntaxYAML,
			root:      "extensions",
			stdio:     typeNames{"stdio"},
			http:      typeNames{"streamable_http"},
			builtIn:   []string{"builtin", "platform", "frontend"},
			command:   "cmd",
			env:       "envs",
			url:       "uri",
			needsArgs: true,
			needsName: true,
			defaults: []*tree.Node{
				{Kind: tree.String, Key: "description"},
				{Kind: tree.Literal, Key: "enabled", Text: "true"},
			},
		},
		moved: []place{{path: "$GOOSE_PATH_ROOT/config/config.yaml"}},
		files: []place{
			{path: "$XDG_CONFIG_HOME/goose/config.yaml", on: linux | macOS},
			{path: "APP/Block/goose/config/config.yaml", on: windows},
		},
		nextStep: "Start a new Goose session.",
	},
	// No programs: a database migration tool is called goose too.
	terminal: true,
}
