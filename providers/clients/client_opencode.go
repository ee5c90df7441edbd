package clients

import "mcpm/providers/clients/tree"

var openCode = Client{
	ID: "opencode", Title: "OpenCode",
	expands: OpenCodeBraces,
	loading: loading{enabledKey: true, disabledKey: true, merges: true},
	user: config{
		rejects: badEntries,
		fatal:   true,
		ranked: []place{
			{path: "$OPENCODE_CONFIG"},
			{path: "$XDG_CONFIG_HOME/opencode/opencode.jsonc"},
			{path: "$XDG_CONFIG_HOME/opencode/opencode.json"},
		},
		also:       []place{{path: "$OPENCODE_CONFIG"}},
		documented: true,
		format:     &openCodeFormat,
		files: []place{
			{path: "$XDG_CONFIG_HOME/opencode/opencode.jsonc"},
			{path: "$XDG_CONFIG_HOME/opencode/opencode.json", usual: true},
		},
		nextStep: "Restart OpenCode.",
	},
	project: config{
		rejects: badEntries,
		fatal:   true,
		ranked: []place{
			{path: ".opencode/opencode.jsonc"}, {path: ".opencode/opencode.json"}, {path: "opencode.jsonc"},
			{path: "opencode.json"},
		},
		documented: true,
		format:     &openCodeFormat,
		files: []place{
			{path: "opencode.jsonc", convention: true},
			{path: "opencode.json", usual: true},
			{path: ".opencode/opencode.jsonc", convention: true},
			{path: ".opencode/opencode.json"},
		},
		nextStep: "Restart OpenCode in this folder.",
	},
	programs: []string{"opencode"},
	terminal: true,
}

var openCodeFormat = Format{
	root:  "mcp",
	group: "servers",
	// OpenCode rewrites a file that lacks this key as soon as it loads it.
	scaffold:       []*tree.Node{{Kind: tree.String, Key: "$schema", Text: "https://opencode.ai/config.json"}},
	stdio:          typeNames{"local"},
	http:           typeNames{"remote"},
	sse:            typeNames{"remote"},
	env:            "environment",
	commandHasArgs: true,
	credentials:    []string{"oauth"},
}
