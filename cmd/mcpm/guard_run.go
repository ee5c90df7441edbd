package main

import (
	"context"
	"os"

	"github.com/spf13/pflag"

	"mcpm/guard/launch"
	"mcpm/spec/guarding"
)

func guardRunCommand() command {
	return command{
		name: "guard run", operands: "[--server-name NAME] -- COMMAND...", minOperands: 1, maxOperands: -1, serves: true,
		summary: "put a guard in front of any command, without a stack",
		about: `Starts COMMAND and relays to it under the usual rules. With a name, the server's
definitions are pinned at first use on this machine; without, for the session.
It also takes the entries that getmcpm wrote, unless they rely on that tool's
sandbox or keychain.`,
		example: "mcpm guard run --server-name notes -- node notes-server.js",
		bind:    bindGuardRun,
	}
}

func bindGuardRun(a *app, flags *pflag.FlagSet) action {
	var loose launch.Loose
	var wrapped launch.Wrapped
	flags.SetInterspersed(false)
	flags.StringVar(&loose.Name, "server-name", "", "pin its definitions, and log its events, under `NAME`")
	observe := flags.Bool("observe", false, "only log what the rules find")

	peer := pflag.NewFlagSet("getmcpm", pflag.ContinueOnError)
	inner := peer.Bool("inner", false, "")
	profile := peer.String("confine-profile-hash", "", "")
	peer.BoolVar(&wrapped.Confined, "confine-required", false, "")
	peer.StringSliceVar(&wrapped.DeclaredEnv, "declared-env", nil, "")
	peer.StringVar(&wrapped.Hash, "orig-hash", "", "")
	peer.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	flags.AddFlagSet(peer)

	return func(ctx context.Context, operands []string) error {
		loose.Argv, wrapped.Confined = operands, wrapped.Confined || *profile != ""
		if *inner || wrapped.Confined {
			loose.Wrapped = &wrapped
		}
		if *observe {
			loose.Mode = guarding.Observe
		}
		process, err := loose.Prepare(a.host.Home, os.Stderr)
		if err != nil {
			return err
		}
		return runServer(ctx, process)
	}
}
