package clients

import (
	"mcpm/providers/clients/configfile"
)

var cline = Client{
	ID: "cline", Title: "Cline",
	expansions: EnvPrefix,
	loadRules:  loadRules{disabledKey: true},
	user: scopeConfig{
		rejects: configfile.FlawComments | configfile.FlawTrailingCommas | configfile.FlawInvalidEntries,
		format: &Format{
			Stdio:   configfile.TypeNames{"stdio", ""},
			HTTP:    configfile.TypeNames{"streamableHttp"},
			SSE:     configfile.TypeNames{"sse", ""},
			Nested:  "transport",
			Forward: "${env:NAME}",
		},
		envOverrides: []location{
			{path: "$CLINE_MCP_SETTINGS_PATH"},
			{path: "$CLINE_DATA_DIR/settings/cline_mcp_settings.json"},
			{path: "$CLINE_DIR/data/settings/cline_mcp_settings.json"},
		},
		files: []location{
			{path: "~/.cline/data/settings/cline_mcp_settings.json"},
			{path: "APP/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"},
		},
		lock:     FolderWithOwner,
		nextStep: "Check the servers in Cline's MCP panel, which follows the file.",
	},
	programs:  []string{"cline"},
	folders:   []location{{path: "~/.cline"}},
	hiddenEnv: envFilter{allExcept: sdkEnvironment},
	skills: skillFolders{
		project: []string{".cline/skills", claudeSkills},
		user:    []string{"~/.cline/skills"},
	},
}
