package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/apply"
	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/plan/workspace"
)

func destroyCommand() cli.Command {
	return cli.Command{
		Name:    "destroy",
		Summary: "remove all that was applied from this checkout",
		LongHelp: `Removes mcpm's entries from every client, and puts back those that it adopted.
A file that nobody else has changed gets its original bytes back. The stack,
the lock, the store and the secrets' values stay.`,
		Example: "mcpm destroy --auto-approve",
		SetUp:   setUpDestroy,
	}
}

func setUpDestroy(a *cli.App, flags *pflag.FlagSet) cli.Action {
	a.AutoApproveFlag(flags)
	flags.StringVar(&a.DeletedCheckout, "gone", "",
		"remove what was applied from `DIR`, a checkout that no longer exists")
	a.FormatFlag(flags)
	return a.InWorkspace(func(ctx context.Context, ws *workspace.Workspace, _ []string) error {
		return a.RunWorkflow(ctx, ws, "Destroyed", func(session *apply.Session) (apply.Result, error) {
			return session.Destroy(ctx)
		})
	})
}
