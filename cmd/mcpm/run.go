package main

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/guard/launch"
)

func runCommand() cli.Command {
	return cli.Command{
		Name: "run", Operands: "[STACK/]SERVER", MinOperands: 1, MaxOperands: 1, SpeaksMCP: true,
		Summary: "start a server; this is what clients call",
		LongHelp: `Starts a server as the last apply recorded it, whatever the stack says now. It
checks the installed tree, fetches the secrets, and starts the server, behind
its guard and in its sandbox if it has them. If it cannot, it answers each request
with an error that says why. A guarded server starts at the first request that
needs it. Any server starts again after a crash or an apply.`,
		Example: "mcpm run acme-web/files",
		SetUp: func(a *cli.App, _ *pflag.FlagSet) cli.Action {
			return a.OnServer(func(ctx context.Context, target string, _ []string) error {
				return runResult(launch.Run(ctx, a.Host.Home, a.Dir, target, os.Stderr))
			})
		},
	}
}

// runResult turns a server's exit status into mcpm's own, unless the server could not be started.
func runResult(status int, err error) error { return cmp.Or(err, error(cli.ExitStatus(status))) }
