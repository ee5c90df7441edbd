package clients

import (
	"mcpm/providers/clients/configfile"
)

var codex = Client{
	ID: "codex", Title: "Codex",
	loadRules: loadRules{enabledKey: true, merges: true, checkSettings: checkCodexSettings},
	user: scopeConfig{
		rejects:          configfile.FlawInvalidEntries,
		rejectionIsFatal: true,
		documented:       true,
		format:           &codexFormat,
		envOverrides:     []location{{path: "$CODEX_HOME/config.toml"}},
		files:            []location{{path: "~/.codex/config.toml"}},
		nextStep:         "Restart Codex.",
	},
	project: scopeConfig{
		rejects:          configfile.FlawInvalidEntries,
		rejectionIsFatal: true,
		documented:       true,
		format:           &codexFormat,
		files:            []location{{path: ".codex/config.toml"}},
		nextStep:         "Restart Codex in this folder and trust the folder, or it ignores the project's servers.",
	},
	programs:       []string{"codex"},
	tools:          toolLimits{nameTemplate: "mcp__SERVER__TOOL", maxLength: 64, truncates: true},
	runsInTerminal: true,
	trust:          trustRules{folders: codexTrustedFolders, coversWorktrees: true},
	hooks: hookFiles{
		checkSettings: checkCodexHooks,
		format:        &Format{Root: configfile.KeyHooks, Hooks: &codexHooks},
		project:       ".codex/hooks.json",
		user:          []location{{path: "$CODEX_HOME/hooks.json"}, {path: "~/.codex/hooks.json"}},
		nextStep:      "Restart Codex and trust mcpm's hooks under /hooks, or it skips them.",
	},
	skills: skillFolders{
		project: []string{agentsSkills, ".codex/skills"},
		user:    []string{userAgentsSkills, "~/.codex/skills", "$CODEX_HOME/skills"},
	},
}

// codexHooks has no "ask" answer, because Codex treats that as a failed hook and runs the command.
var codexHooks = configfile.HookDialect{
	ShellEvent: "PreToolUse", PromptEvent: "UserPromptSubmit", SessionEvent: "SessionStart", ResultEvent: "PostToolUse",
	ShellTools: []string{"Bash"},
	FileTools:  []string{"apply_patch"},
	Deny:       claudeHooks.Deny,
	Notice:     claudeHooks.Notice,
}

var codexFormat = Format{
	Syntax:      configfile.SyntaxTOML,
	Root:        "mcp_servers",
	Stdio:       configfile.UntypedStdio,
	HTTP:        configfile.UntypedHTTP,
	Headers:     "http_headers",
	BearerEnv:   "bearer_token_env_var",
	PassEnv:     "env_vars",
	Credentials: []string{"bearer_token_env_var", "env_http_headers"},
}

var codexAdminDirs = []location{
	{path: "/etc/codex", systems: linux | macOS}, {path: "$ProgramData/OpenAI/Codex", systems: windows},
}
