package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan/audit/outdated"
	"mcpm/plan/workspace"
)

func outdatedCommand() cli.Command {
	return cli.Command{
		Name:    "outdated",
		Summary: "show the newer releases of each server and skill",
		LongHelp: `Prints each server's locked version, the newest that its "version" allows, and
the newest of all. Each has its age, and the number of advisories for it and its
dependencies. It changes nothing, and exits 1 if it could not look a release up.`,
		Example: "mcpm outdated",
		SetUp: func(a *cli.App, flags *pflag.FlagSet) cli.Action {
			a.FormatFlag(flags)
			vars := cli.VarFlag(flags)
			return a.InWorkspace(func(ctx context.Context, ws *workspace.Workspace, _ []string) error {
				report, err := outdated.Check(ctx, ws, vars)
				if err != nil {
					return err
				}
				if err := cli.PrintResult(a, report, view.Printer.Outdated); err != nil || report.Complete() {
					return err
				}
				return cli.ExitError
			})
		},
	}
}
