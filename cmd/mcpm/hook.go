package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"mcpm/cmd/mcpm/internal/terminal"

	"github.com/spf13/pflag"

	"mcpm/guard/launch"
	"mcpm/providers/clients"
	"mcpm/providers/state"
	"mcpm/spec/remedy"
)

// exitStopsCommand is the only exit status that makes a client block the shell command. After any other status, the
// client runs the command.
const exitStopsCommand exitStatus = 2 //nolint:errname // It is a status, like the others.

func hookCommand() command {
	return command{
		name: "hook", operands: "CLIENT", minOperands: 1, maxOperands: 1,
		summary: "judge a command of a client's own shell; this is what its hook calls",
		about: `Reads one hook event from the client as JSON, and checks its shell command against
the gate rules of the last apply. It prints an objection or nothing, and never
approves a command. If it cannot check a command it exits with 2, which stops that
command. A client block with hooks = true installs the hook.`,
		example: "mcpm hook claude-code <event.json",
		bind: func(a *app, flags *pflag.FlagSet) action {
			home := flags.String("home", "", "use `DIR` as mcpm's home, for a client that drops "+state.HomeVariable)
			return func(_ context.Context, operands []string) error {
				client, known := clients.Lookup(operands[0])
				if !known || client.HookFormat() == nil {
					return remedy.With(fmt.Errorf("mcpm has no hook for %q", operands[0]),
						"Use one of: %s", strings.Join(clients.IDsWithHooks(), ", "))
				}
				if terminal.IsTerminal(os.Stdin) {
					return hookCommand().usageError("it reads a client's event from a pipe")
				}
				if err := a.answerHook(client, cmp.Or(state.Home(*home), a.host.Home)); err != nil {
					a.reportError(err)
					return exitStopsCommand
				}
				return nil
			}
		},
	}
}

func (a *app) answerHook(client *clients.Client, home state.Home) error {
	event, err := client.ReadHookEvent(os.Stdin, a.host.Machine)
	if err != nil {
		return remedy.With(fmt.Errorf("mcpm hook cannot read what %s sent: %w", client.Title, err),
			"Send less at a time; if it keeps happening, upgrade mcpm or set hooks = false")
	}
	answer, err := launch.Hook{Home: home, Client: client, Dir: a.dir, Log: os.Stderr}.Answer(event)
	if answer != "" {
		_, err = fmt.Println(answer)
	}
	return err
}
