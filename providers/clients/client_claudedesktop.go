package clients

import (
	"mcpm/providers/clients/configfile"
)

var claudeDesktop = Client{
	ID: "claude-desktop", Title: "Claude Desktop",
	user: scopeConfig{
		rejects: configfile.NotStrictJSON,
		// The format has no URL entries, because users report that such an entry makes the app discard all of its
		// servers.
		format: &Format{Stdio: configfile.UntypedStdio},
		files: []location{
			{path: "$LOCALAPPDATA/Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json", systems: windows},
			{path: "APP/Claude/claude_desktop_config.json"},
		},
		nextStep: "Quit Claude Desktop and start it again; if it was running, check with \"mcpm status\" that it kept " +
			"the change.",
	},
	folders:   []location{{path: "$LOCALAPPDATA/Packages/Claude_*", systems: windows}},
	hiddenEnv: envFilter{allExcept: sdkEnvironment},
	tools:     toolLimits{rejectsDots: true},
}
