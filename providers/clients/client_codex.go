package clients

var codex = Client{
	ID: "codex", Title: "Codex",
	loading: loading{enabledKey: true, merges: true, lists: codexLists},
	user: config{
		rejects:    badEntries,
		fatal:      true,
		documented: true,
		format:     &codexFormat,
		moved:      []place{{path: "$CODEX_HOME/config.toml"}},
		files:      []place{{path: "~/.codex/config.toml"}},
		nextStep:   "Restart Codex.",
	},
	project: config{
		rejects:    badEntries,
		fatal:      true,
		documented: true,
		format:     &codexFormat,
		files:      []place{{path: ".codex/config.toml"}},
		nextStep:   "Restart Codex in this folder and trust the folder, or it ignores the project's servers.",
	},
	programs: []string{"codex"},
	tools:    toolLimits{name: "mcp__SERVER__TOOL", longest: 64, cuts: true},
	terminal: true,
	trust:    trust{folders: codexTrusted},
	hooks: hookFiles{
		format:   &Format{root: keyHooks, hooks: &codexHooks},
		project:  ".codex/hooks.json",
		user:     []place{{path: "$CODEX_HOME/hooks.json"}, {path: "~/.codex/hooks.json"}},
		nextStep: "Restart Codex and trust mcpm's hooks under /hooks, or it skips them.",
	},
}

// Codex takes "ask" for a hook that failed, and runs the command.
var codexHooks = hookDialect{
	shellEvent: "PreToolUse", promptEvent: "UserPromptSubmit",
	shellTools: []string{"Bash"},
	fileTools:  []string{"apply_patch"},
	deny:       claudeHooks.deny,
}

var codexFormat = Format{
	syntax:      syntaxTOML,
	root:        "mcp_servers",
	stdio:       untypedStdio,
	http:        untypedHTTP,
	headers:     "http_headers",
	bearerEnv:   "bearer_token_env_var",
	passEnv:     "env_vars",
	credentials: []string{"bearer_token_env_var", "env_http_headers"},
}

var codexSystem = []place{{path: "/etc/codex", on: linux | macOS}, {path: "$ProgramData/OpenAI/Codex", on: windows}}
