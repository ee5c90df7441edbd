package clients

var zed = Client{
	ID: "zed", Title: "Zed",
	loading: loading{enabledKey: true},
	user: config{
		format: &zedFormat,
		moved:  []place{{path: "$FLATPAK_XDG_CONFIG_HOME/zed/settings.json", on: linux}},
		files: []place{
			{path: "APP/zed/settings.json", on: linux},
			{path: "~/.config/zed/settings.json", on: macOS},
			{path: "APP/Zed/settings.json", on: windows},
		},
		nextStep: "Check the servers in the settings of Zed's agent panel.",
	},
	project: config{
		format:   &zedFormat,
		files:    []place{{path: ".zed/settings.json"}},
		nextStep: "Open this folder in Zed and trust it.",
	},
	// The name zed is also that of the ZFS event daemon.
	programs: []string{"zeditor"},
}

var zedFormat = Format{
	root:          "context_servers",
	stdio:         untypedStdio,
	http:          untypedHTTP,
	needsArgs:     true,
	nested:        "command",
	nestedCommand: "path",
}
