package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan/audit/outdated"
	"mcpm/plan/workspace"
)

func outdatedCommand() command {
	return command{
		name:    "outdated",
		summary: "show the newer releases of each server and skill",
		longHelp: `Prints each server's locked version, the newest that its "version" allows, and
the newest of all. Each has its age, and the number of advisories for it and its
dependencies. It changes nothing, and exits 1 if it could not look a release up.`,
		example: "mcpm outdated",
		setUp: func(a *app, flags *pflag.FlagSet) action {
			a.formatFlag(flags)
			vars := varFlag(flags)
			return a.inWorkspace(func(ctx context.Context, ws *workspace.Workspace, _ []string) error {
				report, err := outdated.Check(ctx, ws, vars)
				if err != nil {
					return err
				}
				if err := printResult(a, report, view.Printer.Outdated); err != nil || report.Complete() {
					return err
				}
				return exitError
			})
		},
	}
}
