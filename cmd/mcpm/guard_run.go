package main

import (
	"context"
	"os"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/guard/launch"
	"mcpm/spec/guarding"
)

func guardRunCommand() cli.Command {
	return cli.Command{
		Name: "guard run", Operands: "[--server-name NAME] -- COMMAND...", MinOperands: 1, MaxOperands: -1, SpeaksMCP: true,
		Summary: "put a guard in front of any command, without a stack",
		LongHelp: `Starts COMMAND and relays to it under the usual rules. With a name, the server's
definitions are pinned at first use on this machine; without, for the session.
It also takes the entries that getmcpm wrote, unless they rely on that tool's
sandbox or keychain.`,
		Example: "mcpm guard run --server-name notes -- node notes-server.js",
		SetUp:   setUpGuardRun,
	}
}

func setUpGuardRun(a *cli.App, flags *pflag.FlagSet) cli.Action {
	var standalone launch.Standalone
	var getmcpmEntry launch.GetmcpmEntry
	flags.SetInterspersed(false)
	flags.StringVar(&standalone.Name, "server-name", "", "pin its definitions, and log its events, under `NAME`")
	observe := flags.Bool("observe", false, "only log what the rules find")

	// The entries that getmcpm, an unrelated tool, wrote into clients' files pass these hidden flags to "mcpm guard run".
	getmcpmFlags := pflag.NewFlagSet("getmcpm", pflag.ContinueOnError)
	isGetmcpmEntry := getmcpmFlags.Bool("inner", false, "")
	sandboxProfileHash := getmcpmFlags.String("confine-profile-hash", "", "")
	getmcpmFlags.BoolVar(&getmcpmEntry.Confined, "confine-required", false, "")
	getmcpmFlags.StringSliceVar(&getmcpmEntry.DeclaredEnv, "declared-env", nil, "")
	getmcpmFlags.StringVar(&getmcpmEntry.Hash, "orig-hash", "", "")
	getmcpmFlags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	flags.AddFlagSet(getmcpmFlags)

	return func(ctx context.Context, operands []string) error {
		standalone.Argv, getmcpmEntry.Confined = operands, getmcpmEntry.Confined || *sandboxProfileHash != ""
		if *isGetmcpmEntry || getmcpmEntry.Confined {
			standalone.Getmcpm = &getmcpmEntry
		}
		if *observe {
			standalone.Mode = guarding.Observe
		}
		process, err := standalone.Prepare(a.Host.Home, os.Stderr)
		if err != nil {
			return err
		}
		return runResult(process.Exec(ctx))
	}
}
