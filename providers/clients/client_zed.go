package clients

import (
	"mcpm/providers/clients/configfile"
)

var zed = Client{
	ID: "zed", Title: "Zed",
	loadRules: loadRules{enabledKey: true},
	user: scopeConfig{
		format:       &zedFormat,
		envOverrides: []location{{path: "$FLATPAK_XDG_CONFIG_HOME/zed/settings.json", systems: linux}},
		files: []location{
			{path: "APP/zed/settings.json", systems: linux},
			{path: "~/.config/zed/settings.json", systems: macOS},
			{path: "APP/Zed/settings.json", systems: windows},
		},
		nextStep: "Check the servers in the settings of Zed's agent panel.",
	},
	project: scopeConfig{
		format:   &zedFormat,
		files:    []location{{path: ".zed/settings.json"}},
		nextStep: "Open this folder in Zed and trust it.",
	},
	// The program name "zed" is not listed, because the ZFS event daemon has it too.
	programs: []string{"zeditor"},
	skills: skillFolders{
		project: []string{agentsSkills},
		user:    []string{userAgentsSkills},
	},
}

var zedFormat = Format{
	Root:          "context_servers",
	Stdio:         configfile.UntypedStdio,
	HTTP:          configfile.UntypedHTTP,
	NeedsArgs:     true,
	Nested:        "command",
	NestedCommand: "path",
}
