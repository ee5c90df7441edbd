package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/apply"
	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/plan/workspace"
)

func rollbackCommand() cli.Command {
	return cli.Command{
		Name:    "rollback",
		Summary: "undo the last apply on this machine",
		LongHelp: `Puts the clients' entries, and what "mcpm run" starts, back to before the last
apply or destroy. Whatever else has changed in those files stays. The stack and
the lock are not touched, so the next apply makes the same changes again.
After an interrupted apply, it undoes only that one.`,
		Example: "mcpm rollback",
		SetUp:   setUpRollback,
	}
}

func setUpRollback(a *cli.App, flags *pflag.FlagSet) cli.Action {
	a.AutoApproveFlag(flags)
	a.ForRollback = true
	a.FormatFlag(flags)
	return a.InWorkspace(func(ctx context.Context, ws *workspace.Workspace, _ []string) error {
		return a.RunWorkflow(ctx, ws, "Rolled back", func(session *apply.Session) (apply.Result, error) {
			return session.Rollback(ctx)
		})
	})
}
