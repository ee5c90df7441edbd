package clients

var claudeDesktop = Client{
	ID: "claude-desktop", Title: "Claude Desktop",
	user: config{
		rejects: notStrictJSON,
		// A URL entry is reported to make the app discard all of its servers.
		format: &Format{stdio: untypedStdio},
		files: []place{
			{path: "$LOCALAPPDATA/Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json", on: windows},
			{path: "APP/Claude/claude_desktop_config.json"},
		},
		nextStep: "Quit Claude Desktop and start it again; if it was running, check with \"mcpm status\" that it kept " +
			"the change.",
	},
	folders:  []place{{path: "$LOCALAPPDATA/Packages/Claude_*", on: windows}},
	withheld: envFilter{allBut: sdkEnvironment},
	tools:    toolLimits{plain: true},
}
