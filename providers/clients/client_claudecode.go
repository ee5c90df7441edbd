package clients

var claudeCode = Client{
	ID: "claude-code", Title: "Claude Code",
	expands:    Braces,
	ignoresCwd: true,
	loading:    loading{lists: claudeLists},
	user: config{
		rejects:    comments | trailingCommas,
		fatal:      true,
		perProject: "projects",
		documented: true,
		format:     &mcpJSON,
		moved:      []place{{path: "$CLAUDE_CONFIG_DIR/.claude.json"}},
		files:      []place{{path: "~/.claude.json"}},
		lockSuffix: ".lock",
		nextStep:   "Restart Claude Code.",
	},
	project: config{
		rejects:    comments | trailingCommas,
		documented: true,
		format:     &mcpJSON,
		files:      []place{{path: ".mcp.json"}},
		sharedWith: &copilotCLI,
		nextStep:   "Restart Claude Code in this folder, trust the folder and approve the project's servers.",
	},
	programs: []string{"claude"},
	folders:  []place{{path: "~/.claude"}},
	tools:    toolLimits{name: "mcp__SERVER__TOOL", longest: 64},
	terminal: true,
	trust:    trust{folders: claudeTrusted, asks: true},
	hooks: hookFiles{
		format:   &Format{root: keyHooks, hooks: &claudeHooks},
		project:  ".claude/settings.json",
		user:     []place{{path: "$CLAUDE_CONFIG_DIR/settings.json"}, {path: "~/.claude/settings.json"}},
		nextStep: "Restart Claude Code and trust the folder; /hooks then lists mcpm's.",
	},
}

var claudeHooks = hookDialect{
	shellEvent: "PreToolUse", promptEvent: "UserPromptSubmit",
	shellTools:      []string{"Bash", "PowerShell", "Monitor"},
	fileTools:       []string{"Write", "Edit", "MultiEdit", "NotebookEdit"},
	projectVariable: "CLAUDE_PROJECT_DIR",
	deny:            `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":REASON}}`,
	ask:             `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"ask","permissionDecisionReason":REASON}}`,
	// In its other modes, some versions answer the question themselves.
	askModes: []string{"default", "acceptEdits", "plan"},
}

// mcpJSON is also the format of Copilot CLI, whose project file is the same file.
var mcpJSON = Format{
	stdio: typeNames{"stdio", "", "local"},
	http:  typeNames{"http", "streamable-http"},
	sse:   typeNames{"sse"},
}

var claudeSystem = []place{
	{path: "/etc/claude-code", on: linux},
	{path: "/Library/Application Support/ClaudeCode", on: macOS},
	{path: "$ProgramFiles/ClaudeCode", on: windows},
}
