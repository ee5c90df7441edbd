package clients

import (
	"mcpm/providers/clients/configfile"
	"mcpm/providers/clients/tree"
)

var cursor = Client{
	ID: "cursor", Title: "Cursor",
	expansions: EnvPrefix | EditorVariables | Braces | Tilde,
	loadRules:  loadRules{disabledKey: true},
	user: scopeConfig{
		format:   &cursorFormat,
		files:    []location{{path: "~/.cursor/mcp.json"}},
		nextStep: "Check the servers in Cursor's MCP settings, which follow the file.",
	},
	project: scopeConfig{
		format:   &cursorFormat,
		files:    []location{{path: ".cursor/mcp.json"}},
		nextStep: "Open this folder in Cursor and approve the project's servers.",
	},
	programs: []string{"cursor", "cursor-agent"},
	tools:    toolLimits{nameTemplate: "SERVER+TOOL", maxLength: 60},
	hooks: hookFiles{
		format: &Format{
			Root: configfile.KeyHooks, Hooks: &cursorHooks,
			Scaffold: []*tree.Node{{Kind: tree.Literal, Key: "version", Text: "1"}},
		},
		project:  ".cursor/hooks.json",
		user:     []location{{path: "~/.cursor/hooks.json"}},
		nextStep: "Check that Cursor lists mcpm's hooks in its settings, in a workspace that you trust.",
	},
	skills: skillFolders{
		project: []string{agentsSkills, claudeSkills, ".cursor/skills"},
		user:    []string{userAgentsSkills, userClaudeSkills, "~/.cursor/skills"},
	},
}

var cursorHooks = configfile.HookDialect{
	ShellEvent: "beforeShellExecution", PromptEvent: "beforeSubmitPrompt", SessionEvent: "sessionStart",
	ResultEvent:     "postToolUse",
	ShellTools:      []string{"Shell"},
	ReadTools:       []string{"Read", "Grep"},
	Flat:            true,
	ProjectVariable: "CURSOR_PROJECT_DIR",
	Deny:            `{"permission":"deny","user_message":REASON,"agent_message":REASON}`,
	// The notice goes into the model's context, for the model to pass on. Cursor shows its user nothing from a hook that
	// runs at the start of a session.
	Notice: `{"additional_context":REASON}`,
}

var cursorFormat = Format{
	Stdio: configfile.UntypedStdio, HTTP: configfile.UntypedHTTP, SSE: configfile.UntypedSSE,
	Credentials: []string{"auth"},
}
