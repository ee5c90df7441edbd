package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/terminal"
	"mcpm/guard/launch"
	"mcpm/guard/mcp"
	"mcpm/spec/printable"
)

func runCommand() command {
	return command{
		name: "run", operands: "[STACK/]SERVER", minOperands: 1, maxOperands: 1, speaksMCP: true,
		summary: "start a server; this is what clients call",
		longHelp: `Starts a server as the last apply recorded it, whatever the stack says now. It
checks the installed tree, fetches the secrets, and starts the server, behind
its guard and in its sandbox if it has them. If it cannot, it answers each request
with an error that says why. A guarded server starts at the first request that
needs it. Any server starts again after a crash or an apply.`,
		example: "mcpm run acme-web/files",
		setUp: func(a *app, _ *pflag.FlagSet) action {
			return a.onServer(func(ctx context.Context, target string, _ []string) error {
				return runResult(launch.Run(ctx, a.host.Home, a.dir, target, os.Stderr))
			})
		},
	}
}

// runResult turns a server's exit status into mcpm's own, unless the server could not be started.
func runResult(status int, err error) error { return cmp.Or(err, error(exitStatus(status))) }

// reportToClient reports a failure to start as an MCP error, because the user sees the client and not mcpm's stderr.
func (a *app) reportToClient(err error) error {
	if _, exited := errors.AsType[exitStatus](err); err == nil || exited || terminal.IsTerminal(os.Stdin) {
		return err
	}
	a.stderr().Error(err.Error())
	message := "mcpm: " + printable.Line(strings.ReplaceAll(err.Error(), "\n", ". "))
	return errors.Join(mcp.RefuseAll(os.Stdin, os.Stdout, message), exitError)
}
