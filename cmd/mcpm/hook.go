package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/terminal"
	"mcpm/guard/launch"
	"mcpm/plan/audit/status"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/remedy"
)

// exitStopsCommand is the only exit status that makes every client block the shell command.
const exitStopsCommand cli.ExitStatus = 2 //nolint:errname // It is a status, like the others.

func hookCommand() cli.Command {
	return cli.Command{
		Name: "hook", Operands: "CLIENT", MinOperands: 1, MaxOperands: 1,
		Summary: "judge a command of a client's own shell; this is what its hook calls",
		LongHelp: `Reads one hook event from the client as JSON, and checks its shell command against
the gate rules of the last apply. It prints an objection, or else nothing ({} for
Cursor), and never approves a command. If it cannot check a command it objects and
exits with 2. At the start of a session, it says if the stack has changes that are
not applied. A client block with hooks = true installs the hook.`,
		Example: "mcpm hook claude-code <event.json",
		SetUp: func(a *cli.App, flags *pflag.FlagSet) cli.Action {
			home := flags.String("home", "", "use `DIR` as mcpm's home, for a client that drops "+state.HomeVariable)
			return func(ctx context.Context, operands []string) error {
				client, known := clients.Lookup(operands[0])
				if !known || client.HookFormat() == nil {
					return remedy.With(fmt.Errorf("mcpm has no hook for %q", operands[0]),
						"Use one of: %s", strings.Join(clients.IDsWithHooks(), ", "))
				}
				if terminal.IsTerminal(os.Stdin) {
					return hookCommand().UsageError("it reads a client's event from a pipe")
				}
				a.Host.Home = cmp.Or(state.Home(*home), a.Host.Home)
				if err := answerHook(ctx, a, client); err != nil {
					a.ReportError(err)
					return exitStopsCommand
				}
				return nil
			}
		},
	}
}

// answerHook reads one event from stdin, and prints the answer in the client's format.
func answerHook(ctx context.Context, a *cli.App, client *clients.Client) (err error) {
	const ask = false
	// A hook's command line may discard the exit status, so an error or a panic must also print a refusal.
	answer := client.HookRefusal("mcpm hook crashed, and could not check this command.", ask)
	defer func() {
		if err != nil {
			answer = client.HookRefusal("mcpm could not check this command: "+err.Error(), ask)
		}
		if answer != "" {
			fmt.Println(answer)
		}
	}()
	event, err := client.ReadHookEvent(os.Stdin, a.Host.Machine)
	if err != nil {
		return remedy.With(fmt.Errorf("mcpm hook cannot read what %s sent: %w", client.Title, err),
			"Send less at a time; if it keeps happening, upgrade mcpm or set hooks = false")
	}
	if event.Hook == clients.SessionHook {
		answer = event.NoObjection
		dir, _ := disk.Resolve(cmp.Or(event.Project, event.Dir, a.Dir))
		if line := status.Reminder(ctx, a.Host, cmp.Or(dir, a.Dir)); line != "" {
			answer = client.HookNotice(line)
		}
		return nil
	}
	objection, err := launch.Hook{Home: a.Host.Home, Client: client, Dir: a.Dir, Log: os.Stderr}.Answer(event)
	answer = cmp.Or(objection, event.NoObjection)
	return err
}
