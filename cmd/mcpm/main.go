// Mcpm keeps the MCP servers of every AI client on a machine in line with a checked-in stack.hcl.
//
// This package holds flags and wiring, with one file for each command. Package view does the printing.
package main

import (
	"os"
	"runtime/debug"

	"mcpm/apply/selftest"
	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/guard/confine"
)

func commandGroups() []cli.Group {
	return []cli.Group{
		{Title: "Start here", Commands: []cli.Command{
			importCommand(), addCommand(), planCommand(), applyCommand(), statusCommand(),
		}},
		{Title: "Change the stack", Commands: []cli.Command{
			initCommand(), searchCommand(), removeCommand(), outdatedCommand(), lockCommand(), fmtCommand(),
			validateCommand(),
		}},
		{Title: "Change this machine", Commands: []cli.Command{
			enableCommand(), disableCommand(), secretCommand(), loginCommand(), logoutCommand(), rollbackCommand(),
			destroyCommand(), gcCommand(),
		}},
		{Title: "Look inside", Commands: []cli.Command{
			callCommand(), tryCommand(), logsCommand(), doctorCommand(), showCommand(), whyCommand(), reportCommand(),
		}},
		{Title: "Work with the guard", Commands: []cli.Command{
			guardEventsCommand(), guardAcceptCommand(), guardPauseCommand(), guardRulesCommand(), guardInspectCommand(),
		}},
		{Title: "Audit and share", Commands: []cli.Command{
			verifyCommand(), inventoryCommand(), allowListCommand(), sbomCommand(), fleetCommand(), modulePushCommand(),
			storePackCommand(), storeUnpackCommand(),
		}},
		{Title: "For clients to run", Commands: []cli.Command{
			runCommand(), guardRunCommand(), hookCommand(), serveCommand(),
		}},
		{Title: "About mcpm", Commands: []cli.Command{completionCommand(), manCommand(), versionCommand()}},
	}
}

func main() {
	// Each of these takes over and exits if mcpm started this process as its helper.
	confine.Main()
	selftest.Main()
	// Most runs take milliseconds and use a few megabytes, so frequent garbage collection only wastes time.
	debug.SetGCPercent(400)
	os.Exit(cli.Run(version, commandGroups(), os.Args[1:]))
}
