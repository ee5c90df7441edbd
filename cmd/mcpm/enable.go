package main

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"mcpm/apply"
	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/guard/launch"
	"mcpm/plan/config"
	"mcpm/plan/workspace"
	"mcpm/providers/disk"
	"mcpm/spec/addr"
)

const switchOn, switchOff = true, false

func enableCommand() cli.Command {
	return cli.Command{
		Name: "enable", Operands: "[STACK/]SERVER", MinOperands: 1, MaxOperands: 1,
		Summary: "switch a server on, for you",
		LongHelp: `Switches on a server that you have disabled, or that the stack has off by default.
It changes no tracked file. A server that was never on here is first installed
as the lock has it. Running sessions follow at once, unless the client needs a
new entry or reaches the server without mcpm. You are then told to restart it.`,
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
your choice.

A client reaches a server without mcpm if it has launch = "direct", or is a URL
with no guard. Such an entry is removed from your own files. For one in the team's
files, the client's own switch is set, which in some clients holds for that name
in every project. Either way, restart the client. If a client has no switch that
mcpm can set, the command exits with 1 and says what to do there.`,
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
		return checkoutThatRuns(a, ws, target), target, nil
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

// checkoutThatRuns returns the workspace whose choices "mcpm run" obeys for a server of ws. That is ws itself, except
// in a git worktree with no apply of its own, which runs the servers of its main checkout.
func checkoutThatRuns(a *cli.App, ws *workspace.Workspace, server string) *workspace.Workspace {
	main, isWorktree := ws.Repo.MainCheckout()
	relative, _ := disk.Within(ws.Repo.Top, ws.Root())
	root, _, err := launch.Locate(a.Host.Home, ws.Root(), server)
	if !isWorktree || err != nil || root != filepath.Join(main, relative) {
		return ws
	}
	a.Stdout().Println("This worktree has no apply of its own, so your choice is made in " + root + ".")
	return a.Host.At(root)
}
