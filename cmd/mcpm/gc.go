package main

import (
	"context"
	"errors"

	"github.com/spf13/pflag"

	"mcpm/apply/gc"
	"mcpm/cmd/mcpm/internal/view"
)

func gcCommand() command {
	return command{
		name:    "gc",
		summary: "free what no record, rollback or running server needs",
		about: `Deletes the trees, archives and captured tools that no checkout on this machine
has applied or can roll back to, and that no server is running from; and cached
answers and leftovers that are older than a day. If any record cannot be read,
it deletes nothing. It needs no stack.`,
		example: "mcpm gc --dry-run\nmcpm gc",
		bind:    bindGC,
	}
}

func bindGC(a *app, flags *pflag.FlagSet) action {
	dryRun := flags.Bool("dry-run", false, "say what would be freed, and delete nothing")
	a.formatFlag(flags)
	return func(ctx context.Context, _ []string) error {
		workspace := a.host.At(a.dir)
		session, err := a.awaitTurn(ctx, workspace)
		if err != nil {
			return err
		}
		defer session.End()
		report, err := gc.Collect(ctx, session, workspace, *dryRun)
		if report == nil {
			return err
		}
		return errors.Join(emit(a, *report, view.GC), err)
	}
}
