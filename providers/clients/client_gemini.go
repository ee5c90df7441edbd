package clients

var geminiCLI = Client{
	ID: "gemini-cli", Title: "Gemini CLI",
	expands: Braces | BareNames,
	loading: loading{system: geminiSystem, lists: geminiLists},
	user: config{
		rejects:    markAtStart | trailingCommas,
		fatal:      true,
		documented: true,
		format:     &geminiFormat,
		moved:      []place{{path: "$GEMINI_CLI_HOME/.gemini/settings.json"}},
		files:      []place{{path: "~/.gemini/settings.json"}},
		nextStep:   "Restart Gemini CLI in a folder that you trust, since it starts no server in any other.",
	},
	project: config{
		rejects:    markAtStart | trailingCommas,
		fatal:      true,
		documented: true,
		format:     &geminiFormat,
		files:      []place{{path: ".gemini/settings.json"}},
		nextStep:   "Restart Gemini CLI in this folder, not in a subfolder, and trust the folder.",
	},
	programs: []string{"gemini"},
	withheld: envFilter{containing: []string{"TOKEN", "KEY", "AUTH", "SECRET", "PASSWORD", "CREDENTIAL"}},
	tools:    toolLimits{name: "mcp_SERVER_TOOL", longest: 63, cuts: true},
	terminal: true,
	trust:    trust{beside: "trustedFolders.json", folders: geminiTrusted, waived: geminiTrustsAll},
	hooks: hookFiles{
		format:   &geminiFormat,
		project:  ".gemini/settings.json",
		user:     []place{{path: "$GEMINI_CLI_HOME/.gemini/settings.json"}, {path: "~/.gemini/settings.json"}},
		nextStep: "Restart Gemini CLI in a folder that you trust; /hooks then lists mcpm's.",
	},
}

var geminiHooks = hookDialect{
	shellEvent: "BeforeTool", promptEvent: "BeforeAgent",
	shellTools:      []string{"run_shell_command"},
	fileTools:       []string{"write_file", "replace"},
	projectVariable: "GEMINI_PROJECT_DIR",
	deny:            `{"decision":"deny","reason":REASON}`,
}

var geminiFormat = Format{
	stdio:       untypedStdio,
	http:        typeNames{"http", ""},
	sse:         typeNames{"sse"},
	otherURL:    "httpUrl",
	forward:     "${NAME}",
	credentials: []string{"oauth"},
	hooks:       &geminiHooks,
}

var geminiSystem = []place{
	{path: "$GEMINI_CLI_SYSTEM_SETTINGS_PATH"},
	{path: "/etc/gemini-cli/settings.json", on: linux},
	{path: "/Library/Application Support/GeminiCli/settings.json", on: macOS},
	{path: "$ProgramData/gemini-cli/settings.json", on: windows},
}
