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
	"mcpm/plan/audit/status"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/remedy"
)

// exitStopsCommand is the only exit status that makes every client block the shell command.
const exitStopsCommand exitStatus = 2 //nolint:errname // It is a status, like the others.

func hookCommand() command {
	return command{
		name: "hook", operands: "CLIENT", minOperands: 1, maxOperands: 1,
		summary: "judge a command of a client's own shell; this is what its hook calls",
		longHelp: `Reads one hook event from the client as JSON, and checks its shell command against
the gate rules of the last apply. It prints an objection, or else nothing ({} for
Cursor), and never approves a command. If it cannot check a command it objects and
exits with 2. At the start of a session, it says if the stack has changes that are
not applied. A client block with hooks = true installs the hook.`,
		example: "mcpm hook claude-code <event.json",
		setUp: func(a *app, flags *pflag.FlagSet) action {
			home := flags.String("home", "", "use `DIR` as mcpm's home, for a client that drops "+state.HomeVariable)
			return func(ctx context.Context, operands []string) error {
				client, known := clients.Lookup(operands[0])
				if !known || client.HookFormat() == nil {
					return remedy.With(fmt.Errorf("mcpm has no hook for %q", operands[0]),
						"Use one of: %s", strings.Join(clients.IDsWithHooks(), ", "))
				}
				if terminal.IsTerminal(os.Stdin) {
					return hookCommand().usageError("it reads a client's event from a pipe")
				}
				a.host.Home = cmp.Or(state.Home(*home), a.host.Home)
				if err := a.answerHook(ctx, client); err != nil {
					a.reportError(err)
					return exitStopsCommand
				}
				return nil
			}
		},
	}
}

func (a *app) answerHook(ctx context.Context, client *clients.Client) (err error) {
	// A hook's command line may discard the exit status, so an error or a panic must refuse in words too.
	answer := client.HookRefusal("mcpm hook crashed, and could not check this command.", false)
	defer func() {
		if err != nil {
			answer = client.HookRefusal("mcpm could not check this command: "+err.Error(), false)
		}
		if answer != "" {
			fmt.Println(answer)
		}
	}()
	event, err := client.ReadHookEvent(os.Stdin, a.host.Machine)
	if err != nil {
		return remedy.With(fmt.Errorf("mcpm hook cannot read what %s sent: %w", client.Title, err),
			"Send less at a time; if it keeps happening, upgrade mcpm or set hooks = false")
	}
	if event.Hook == clients.SessionHook {
		answer = event.NoObjection
		dir, _ := disk.Resolve(cmp.Or(event.Project, event.Dir, a.dir))
		if line := status.Reminder(ctx, a.host, cmp.Or(dir, a.dir)); line != "" {
			answer = client.HookNotice(line)
		}
		return nil
	}
	objection, err := launch.Hook{Home: a.host.Home, Client: client, Dir: a.dir, Log: os.Stderr}.Answer(event)
	answer = cmp.Or(objection, event.NoObjection)
	return err
}
