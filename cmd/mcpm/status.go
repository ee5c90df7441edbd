package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/apply/fleet"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan"
	"mcpm/spec/finding"
)

func statusCommand() command {
	return command{
		name:    "status",
		summary: "show each server against each client",
		about: `Prints a row for each server: the version that runs here, how it stands in mcpm,
and how its entry stands in each client, then any tool that a guard holds back.
An entry is "ok" only if its client would run it and the server's last start worked.
It exits 2 if an apply would change anything, a tool is held back, an entry is
shadowed or unreadable, or a start failed. It uses no network, except to tell a
fleet that this machine has opted into.`,
		example: "mcpm status",
		bind: func(a *app, flags *pflag.FlagSet) action {
			a.formatFlag(flags)
			vars := varFlag(flags)
			return a.inWorkspace(func(ctx context.Context, workspace *plan.Workspace, _ []string) error {
				status, err := workspace.Status(ctx, vars)
				if err != nil {
					return err
				}
				a.exportDrift(workspace, fleet.Everything, fleet.Drift{
					Drifted: status.Drifted(), Deviations: status.Deviations(), Findings: status.Findings,
				})
				switch err := emit(a, status, view.Printer.Status); {
				case err != nil:
					return err
				case finding.Refuses(status.Findings):
					return exitRefused
				case status.Drifted():
					return exitChanges
				}
				return nil
			})
		},
	}
}
