package main

import (
	"context"

	"mcpm/plan/workspace"

	"github.com/spf13/pflag"

	"mcpm/apply"
)

func rollbackCommand() command {
	return command{
		name:    "rollback",
		summary: "undo the last apply on this machine",
		longHelp: `Puts the clients' entries, and what "mcpm run" starts, back to before the last
apply or destroy. Whatever else has changed in those files stays. The stack and
the lock are not touched, so the next apply makes the same changes again.
After an interrupted apply, it undoes only that one.`,
		example: "mcpm rollback",
		setUp:   setUpRollback,
	}
}

func setUpRollback(a *app, flags *pflag.FlagSet) action {
	a.autoApproveFlag(flags)
	a.forRollback = true
	a.formatFlag(flags)
	return a.inWorkspace(func(ctx context.Context, ws *workspace.Workspace, _ []string) error {
		return a.runWorkflow(ctx, ws, "Rolled back", func(session *apply.Session) (apply.Result, error) {
			return session.Rollback(ctx)
		})
	})
}
