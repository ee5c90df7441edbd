package main

import (
	"context"
	"strings"

	"github.com/spf13/pflag"

	"mcpm/apply"
	"mcpm/guard/launch"
	"mcpm/plan/config"
	"mcpm/plan/workspace"
	"mcpm/spec/addr"
)

func enableCommand() command {
	return command{
		name: "enable", operands: "[STACK/]SERVER", minOperands: 1, maxOperands: 1,
		summary: "switch a server on, for you",
		longHelp: `Switches on a server that you have disabled, or that the stack has off by default.
It takes effect at once, and changes no tracked file. A server that was never
on here is first installed as the lock has it.`,
		example: "mcpm enable browser",
		setUp:   func(a *app, _ *pflag.FlagSet) action { return a.switchServer(true) },
	}
}

func disableCommand() command {
	return command{
		name: "disable", operands: "[STACK/]SERVER", minOperands: 1, maxOperands: 1,
		summary: "switch a server off, for you",
		longHelp: `Stops the server at once, also in running sessions. It then answers with no tools,
so clients do not show it as failed. No tracked file changes, and an apply keeps
your choice.`,
		example: "mcpm disable browser\nmcpm -g disable notes",
		setUp:   func(a *app, _ *pflag.FlagSet) action { return a.switchServer(false) },
	}
}

func (a *app) switchServer(on bool) action {
	return func(ctx context.Context, operands []string) error {
		ws, name, err := a.findServer(ctx, operands[0])
		if err != nil {
			return err
		}
		return a.withSession(ctx, ws, func(session *apply.Session) error {
			result, err := session.Switch(ctx, name, on)
			switch {
			case err != nil:
				return err
			case !result.Applied:
				return exitRefused
			}
			a.stdout().Switched(addr.Server(name), on, result)
			return nil
		})
	}
}

// findServer looks for a server in the current stack, where it need not be applied yet, and then as "mcpm run" does.
func (a *app) findServer(ctx context.Context, target string) (_ *workspace.Workspace, name string, _ error) {
	target = strings.TrimPrefix(target, string(addr.KindServer)+".")
	ws, err := a.workspace()
	if err == nil && config.FindServer(ctx, ws, target) != nil {
		return ws, target, nil
	}
	if err != nil && a.personal {
		return nil, "", err
	}
	dir := a.dir
	if a.personal {
		dir = ws.Root()
	}
	root, name, err := launch.Locate(a.host.Home, dir, target)
	return a.host.At(root), name, err
}
