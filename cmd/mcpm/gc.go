package main

import (
	"context"
	"errors"

	"mcpm/apply"

	"github.com/spf13/pflag"

	"mcpm/apply/gc"
	"mcpm/cmd/mcpm/internal/view"
)

func gcCommand() command {
	return command{
		name:    "gc",
		summary: "free what no record, rollback or running server needs",
		longHelp: `Deletes the trees, archives and captured tools that no checkout on this machine
has applied or can roll back to, and that no server is running from; and cached
answers and leftovers that are older than a day. If any record cannot be read,
it deletes nothing. It needs no stack.`,
		example: "mcpm gc --dry-run\nmcpm gc",
		setUp:   setUpGC,
	}
}

func setUpGC(a *app, flags *pflag.FlagSet) action {
	dryRun := flags.Bool("dry-run", false, "say what would be freed, and delete nothing")
	a.formatFlag(flags)
	return func(ctx context.Context, _ []string) error {
		ws := a.host.At(a.dir)
		return a.withSession(ctx, ws, func(session *apply.Session) error {
			report, err := gc.Collect(ctx, session, ws, *dryRun)
			if report == nil {
				return err
			}
			return errors.Join(printResult(a, *report, view.Printer.GC), err)
		})
	}
}
