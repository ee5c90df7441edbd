package clients

import (
	"mcpm/providers/clients/configfile"
)

var geminiCLI = Client{
	ID: "gemini-cli", Title: "Gemini CLI",
	expansions: Braces | BareNames,
	loadRules:  loadRules{adminFiles: geminiAdminFiles, checkSettings: checkGeminiSettings},
	offSwitch:  geminiOffSwitch,
	user: scopeConfig{
		rejects:          configfile.FlawByteOrderMark | configfile.FlawTrailingCommas,
		rejectionIsFatal: true,
		documented:       true,
		format:           &geminiFormat,
		envOverrides:     []location{{path: "$GEMINI_CLI_HOME/.gemini/settings.json"}},
		files:            []location{{path: "~/.gemini/settings.json"}},
		nextStep:         "Restart Gemini CLI in a folder that you trust, since it starts no server in any other.",
	},
	project: scopeConfig{
		rejects:          configfile.FlawByteOrderMark | configfile.FlawTrailingCommas,
		rejectionIsFatal: true,
		documented:       true,
		format:           &geminiFormat,
		files:            []location{{path: ".gemini/settings.json"}},
		nextStep:         "Restart Gemini CLI in this folder, not in a subfolder, and trust the folder.",
	},
	programs:       []string{"gemini"},
	hiddenEnv:      geminiHiddenEnv,
	tools:          toolLimits{nameTemplate: "mcp_SERVER_TOOL", maxLength: 63, truncates: true},
	runsInTerminal: true,
	trust: trustRules{
		fileName: "trustedFolders.json", folders: geminiTrustedFolders, trustsAll: geminiTrustsAll,
	},
	hooks: hookFiles{
		checkSettings: checkGeminiHooks,
		format:        &geminiFormat,
		project:       ".gemini/settings.json",
		user:          []location{{path: "$GEMINI_CLI_HOME/.gemini/settings.json"}, {path: "~/.gemini/settings.json"}},
		nextStep:      "Restart Gemini CLI in a folder that you trust; /hooks then lists mcpm's.",
	},
	skills: skillFolders{
		project: []string{agentsSkills, ".gemini/skills"},
		user:    []string{userAgentsSkills, "~/.gemini/skills"},
	},
}

var geminiHiddenEnv = envFilter{
	containing: []string{
		"TOKEN", "KEY", "AUTH", "SECRET", "PASSWORD", "PASSWD", "CREDENTIAL", "CREDS", "PRIVATE", "CERT",
	},
	named: []string{
		"AWS_DEFAULT_REGION", "AZURE_CLIENT_ID", "AZURE_TENANT_ID", "CLIENT_ID", "CONNECTION_STRING", "DATABASE_URL",
		"DB_URI", "FIREBASE_PROJECT_ID", "GOOGLE_CLOUD_ACCOUNT", "GOOGLE_CLOUD_PROJECT", "SLACK_WEBHOOK_URL",
		"TWILIO_ACCOUNT_SID",
	},
	exceptPrefix: "GEMINI_CLI_",
}

var geminiHooks = configfile.HookDialect{
	ShellEvent: "BeforeTool", PromptEvent: "BeforeAgent", SessionEvent: "SessionStart", ResultEvent: "AfterTool",
	ShellTools:      []string{"run_shell_command"},
	FileTools:       []string{"write_file", "replace"},
	ReadTools:       []string{"read_file", "read_many_files", "grep_search"},
	FetchTools:      []string{"web_fetch"},
	SearchTools:     []string{"google_web_search"},
	ProjectVariable: "GEMINI_PROJECT_DIR",
	Deny:            `{"decision":"deny","reason":REASON}`,
	Notice:          claudeHooks.Notice,
	FailureBlocks:   true,
}

var geminiFormat = Format{
	Stdio:       configfile.UntypedStdio,
	HTTP:        configfile.TypeNames{"http", ""},
	SSE:         configfile.TypeNames{"sse"},
	OtherURL:    "httpUrl",
	Forward:     "${NAME}",
	Credentials: []string{"oauth"},
	Hooks:       &geminiHooks,
	AllowList:   &configfile.AllowListDialect{Section: "mcp", Key: "allowed", NamesOnly: true},
}

var geminiAdminFiles = []location{
	{path: "$GEMINI_CLI_SYSTEM_SETTINGS_PATH"},
	{path: "/etc/gemini-cli/settings.json", systems: linux},
	{path: "/Library/Application Support/GeminiCli/settings.json", systems: macOS},
	{path: "$ProgramData/gemini-cli/settings.json", systems: windows},
}
