package main

import (
	"context"

	"mcpm/plan/workspace"

	"github.com/spf13/pflag"

	"mcpm/apply"
)

func destroyCommand() command {
	return command{
		name:    "destroy",
		summary: "remove all that was applied from this checkout",
		longHelp: `Removes mcpm's entries from every client, and puts back those that it adopted.
A file that nobody else has changed gets its original bytes back. The stack,
the lock, the store and the secrets' values stay.`,
		example: "mcpm destroy --auto-approve",
		setUp:   setUpDestroy,
	}
}

func setUpDestroy(a *app, flags *pflag.FlagSet) action {
	a.autoApproveFlag(flags)
	flags.StringVar(&a.deletedCheckout, "gone", "",
		"remove what was applied from `DIR`, a checkout that no longer exists")
	a.formatFlag(flags)
	return a.inWorkspace(func(ctx context.Context, ws *workspace.Workspace, _ []string) error {
		return a.runWorkflow(ctx, ws, "Destroyed", func(session *apply.Session) (apply.Result, error) {
			return session.Destroy(ctx)
		})
	})
}
