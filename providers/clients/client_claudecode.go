package clients

import (
	"mcpm/providers/clients/configfile"
)

var claudeCode = Client{
	ID: "claude-code", Title: "Claude Code",
	expansions: Braces,
	ignoresCwd: true,
	loadRules:  loadRules{checkSettings: checkClaudeSettings},
	offSwitch:  claudeOffSwitch,
	user: scopeConfig{
		rejects:          configfile.FlawComments | configfile.FlawTrailingCommas,
		rejectionIsFatal: true,
		projectsKey:      "projects",
		documented:       true,
		format:           &mcpJSON,
		envOverrides:     []location{{path: "$CLAUDE_CONFIG_DIR/.claude.json"}},
		files:            []location{{path: "~/.claude.json"}},
		lock:             EmptyFolder,
		nextStep:         "Restart Claude Code.",
	},
	project: scopeConfig{
		rejects:    configfile.FlawComments | configfile.FlawTrailingCommas,
		documented: true,
		format:     &mcpJSON,
		files:      []location{{path: ".mcp.json"}},
		sharedWith: &copilotCLI,
		nextStep:   "Restart Claude Code in this folder, trust the folder and approve the project's servers.",
	},
	programs:       []string{"claude"},
	folders:        []location{{path: "~/.claude"}},
	tools:          toolLimits{nameTemplate: "mcp__SERVER__TOOL", maxLength: 64},
	runsInTerminal: true,
	trust:          trustRules{folders: claudeTrustedFolders, alwaysAsks: true, coversWorktrees: true},
	hooks: hookFiles{
		checkSettings: checkClaudeHooks,
		format:        &Format{Root: configfile.KeyHooks, Hooks: &claudeHooks, AllowList: &claudeAllowList},
		project:       ".claude/settings.json",
		user:          []location{{path: "$CLAUDE_CONFIG_DIR/settings.json"}, {path: "~/.claude/settings.json"}},
		nextStep:      "Restart Claude Code and trust the folder; /hooks then lists mcpm's.",
	},
	skills: skillFolders{
		project: []string{claudeSkills},
		user:    []string{"$CLAUDE_CONFIG_DIR/skills", userClaudeSkills},
	},
}

var claudeAllowList = configfile.AllowListDialect{Key: "allowedMcpServers"}

var claudeHooks = configfile.HookDialect{
	ShellEvent: "PreToolUse", PromptEvent: "UserPromptSubmit", SessionEvent: "SessionStart", ResultEvent: "PostToolUse",
	ShellTools:      []string{"Bash", "PowerShell", "Monitor"},
	FileTools:       []string{"Write", "Edit", "MultiEdit", "NotebookEdit"},
	ReadTools:       []string{"Read", "Grep"},
	FetchTools:      []string{"WebFetch"},
	SearchTools:     []string{"WebSearch"},
	ProjectVariable: "CLAUDE_PROJECT_DIR",
	Deny: `{"hookSpecificOutput":{"hookEventName":"PreToolUse",` +
		`"permissionDecision":"deny","permissionDecisionReason":REASON}}`,
	Ask: `{"hookSpecificOutput":{"hookEventName":"PreToolUse",` +
		`"permissionDecision":"ask","permissionDecisionReason":REASON}}`,
	Notice: `{"systemMessage":REASON}`,
	// The hook asks only in these permission modes. In the others, some versions of Claude Code answer a hook's question
	// without asking the user.
	AskModes: []string{"default", "acceptEdits", "plan"},
	// Claude Code itself continues after a failed hook, but Copilot CLI, which runs the same hooks, stops the command.
	FailureBlocks: true,
}

// mcpJSON is the format of Claude Code's files. Copilot CLI uses it too, and reads the same project file.
var mcpJSON = Format{
	Stdio: configfile.TypeNames{"stdio", "", "local"},
	HTTP:  configfile.TypeNames{"http", "streamable-http"},
	SSE:   configfile.TypeNames{"sse"},
}

// claudeAdminDirs lists the folder in which an administrator puts settings for Claude Code, on each system.
var claudeAdminDirs = []location{
	{path: "/etc/claude-code", systems: linux},
	{path: "/Library/Application Support/ClaudeCode", systems: macOS},
	{path: "$ProgramFiles/ClaudeCode", systems: windows},
}
