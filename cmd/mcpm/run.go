package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"mcpm/cmd/mcpm/internal/terminal"

	"github.com/spf13/pflag"

	"mcpm/guard/launch"
	"mcpm/spec/printable"
)

func runCommand() command {
	return command{
		name: "run", operands: "[STACK/]SERVER", minOperands: 1, maxOperands: 1, speaksMCP: true,
		summary: "start a server; this is what clients call",
		about: `Starts a server as the last apply recorded it, whatever the stack says now. It
checks the installed tree, fetches the secrets, and starts the server, behind
its guard and in its sandbox if it has them. If it cannot, it answers each request
with an error that says why.`,
		example: "mcpm run acme-web/files",
		bind: func(a *app, _ *pflag.FlagSet) action {
			return func(ctx context.Context, operands []string) error {
				process, err := launch.Prepare(ctx, a.host.Home, a.dir, operands[0], os.Stderr)
				if err != nil {
					process.RecordStart(err)
					return err
				}
				return runServer(ctx, process)
			}
		},
	}
}

func runServer(ctx context.Context, process launch.Process) error {
	status, err := process.Exec(ctx)
	return cmp.Or(err, error(exitStatus(status)))
}

// reportToClient reports a failure to start as an MCP error, because the user sees the client and not mcpm's stderr.
func (a *app) reportToClient(err error) error {
	if _, exited := errors.AsType[exitStatus](err); err == nil || exited || terminal.IsTerminal(os.Stdin) {
		return err
	}
	a.stderr().Error(err.Error())
	message := "mcpm: " + printable.Line(strings.ReplaceAll(err.Error(), "\n", ". "))
	var requests io.Reader = os.Stdin
	if unanswered, ok := errors.AsType[*launch.UnansweredError](err); ok {
		requests = unanswered.Requests
	}
	return errors.Join(launch.Refuse(requests, os.Stdout, message), exitError)
}
