package main

import (
	"context"
	"errors"

	"github.com/spf13/pflag"

	"mcpm/apply"
	"mcpm/apply/gc"
	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/view"
)

func gcCommand() cli.Command {
	return cli.Command{
		Name:    "gc",
		Summary: "free what no record, rollback or running server needs",
		LongHelp: `Deletes the trees, archives and captured tools that no checkout on this machine
has applied or can roll back to, and that no server is running from; and cached
answers and leftovers that are older than a day. If any record cannot be read,
it deletes nothing. It needs no stack.`,
		Example: "mcpm gc --dry-run\nmcpm gc",
		SetUp:   setUpGC,
	}
}

func setUpGC(a *cli.App, flags *pflag.FlagSet) cli.Action {
	dryRun := flags.Bool("dry-run", false, "say what would be freed, and delete nothing")
	a.FormatFlag(flags)
	return func(ctx context.Context, _ []string) error {
		ws := a.Host.At(a.Dir)
		return a.WithSession(ctx, ws, func(session *apply.Session) error {
			report, err := gc.Collect(ctx, session, ws, *dryRun)
			if report == nil {
				return err
			}
			return errors.Join(cli.PrintResult(a, *report, view.Printer.GC), err)
		})
	}
}
