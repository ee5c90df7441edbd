package main

import (
	"context"
	"strings"

	"github.com/spf13/pflag"

	"mcpm/apply"
	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/guard/launch"
	"mcpm/plan/config"
	"mcpm/plan/workspace"
	"mcpm/spec/addr"
)

const switchOn, switchOff = true, false

func enableCommand() cli.Command {
	return cli.Command{
		Name: "enable", Operands: "[STACK/]SERVER", MinOperands: 1, MaxOperands: 1,
		Summary: "switch a server on, for you",
		LongHelp: `Switches on a server that you have disabled, or that the stack has off by default.
It takes effect at once, and changes no tracked file. A server that was never
on here is first installed as the lock has it.`,
		Example: "mcpm enable browser",
		SetUp:   func(a *cli.App, _ *pflag.FlagSet) cli.Action { return switchServer(a, switchOn) },
	}
}

func disableCommand() cli.Command {
	return cli.Command{
		Name: "disable", Operands: "[STACK/]SERVER", MinOperands: 1, MaxOperands: 1,
		Summary: "switch a server off, for you",
		LongHelp: `Stops the server at once, also in running sessions. It then answers with no tools,
so clients do not show it as failed. No tracked file changes, and an apply keeps
your choice.`,
		Example: "mcpm disable browser\nmcpm -g disable notes",
		SetUp:   func(a *cli.App, _ *pflag.FlagSet) cli.Action { return switchServer(a, switchOff) },
	}
}

func switchServer(a *cli.App, on bool) cli.Action {
	return func(ctx context.Context, operands []string) error {
		ws, name, err := findServer(ctx, a, operands[0])
		if err != nil {
			return err
		}
		return a.WithSession(ctx, ws, func(session *apply.Session) error {
			result, err := session.Switch(ctx, name, on)
			switch {
			case err != nil:
				return err
			case !result.Applied:
				return cli.ExitRefused
			}
			a.Stdout().Switched(addr.Server(name), on, result)
			return nil
		})
	}
}

// findServer looks for a server in the current stack, where it need not be applied yet, and then as "mcpm run" does.
func findServer(ctx context.Context, a *cli.App, target string) (_ *workspace.Workspace, name string, _ error) {
	target = strings.TrimPrefix(target, string(addr.KindServer)+".")
	ws, err := a.Workspace()
	if err == nil && config.FindServer(ctx, ws, target) != nil {
		return ws, target, nil
	}
	if err != nil && a.Personal {
		return nil, "", err
	}
	dir := a.Dir
	if a.Personal {
		dir = ws.Root()
	}
	root, name, err := launch.Locate(a.Host.Home, dir, target)
	return a.Host.At(root), name, err
}
