package clients

import "mcpm/providers/clients/tree"

var cursor = Client{
	ID: "cursor", Title: "Cursor",
	expands: EnvPrefix | EditorVariables | Braces | Tilde,
	loading: loading{disabledKey: true},
	user: config{
		format:   &cursorFormat,
		files:    []place{{path: "~/.cursor/mcp.json"}},
		nextStep: "Check the servers in Cursor's MCP settings, which follow the file.",
	},
	project: config{
		format:   &cursorFormat,
		files:    []place{{path: ".cursor/mcp.json"}},
		nextStep: "Open this folder in Cursor and approve the project's servers.",
	},
	programs: []string{"cursor", "cursor-agent"},
	tools:    toolLimits{name: "SERVER+TOOL", longest: 60},
	hooks: hookFiles{
		format: &Format{
			root: keyHooks, hooks: &cursorHooks, scaffold: []*tree.Node{{Kind: tree.Literal, Key: "version", Text: "1"}},
		},
		project:  ".cursor/hooks.json",
		user:     []place{{path: "~/.cursor/hooks.json"}},
		nextStep: "Check that Cursor lists mcpm's hooks in its settings, in a workspace that you trust.",
	},
}

var cursorHooks = hookDialect{
	shellEvent: "beforeShellExecution", promptEvent: "beforeSubmitPrompt",
	flat:            true,
	projectVariable: "CURSOR_PROJECT_DIR",
	deny:            `{"permission":"deny","user_message":REASON,"agent_message":REASON}`,
}

var cursorFormat = Format{stdio: untypedStdio, http: untypedHTTP, sse: untypedSSE, credentials: []string{"auth"}}
