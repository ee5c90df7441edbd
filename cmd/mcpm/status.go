package main

import (
	"context"

	"mcpm/plan/audit/status"
	"mcpm/plan/workspace"

	"github.com/spf13/pflag"

	"mcpm/apply/fleet"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/spec/finding"
)

func statusCommand() command {
	return command{
		name:    "status",
		summary: "show each server against each client",
		longHelp: `Prints a row for each server: the version that runs here, its state in mcpm,
and the state of its entry in each client, then any tool that a guard holds back.
An entry is "ok" only if its client would run it and the server's last start worked.
It exits 2 if an apply would change anything, a tool is held back, an entry is
shadowed or unreadable, or a start failed. It uses no network, except to tell a
fleet that this machine has opted into.`,
		example: "mcpm status",
		setUp: func(a *app, flags *pflag.FlagSet) action {
			a.formatFlag(flags)
			vars := varFlag(flags)
			return a.inWorkspace(func(ctx context.Context, ws *workspace.Workspace, _ []string) error {
				table, err := status.Check(ctx, ws, vars)
				if err != nil {
					return err
				}
				a.exporter().ExportDrift(ws, fleet.Everything, fleet.Drift{
					Drifted: table.Drifted(), Deviations: table.Deviations, Findings: table.Findings,
				})
				switch err := printResult(a, table, view.Printer.Status); {
				case err != nil:
					return err
				case finding.Refuses(table.Findings):
					return exitRefused
				case table.Drifted():
					return exitChanges
				}
				return nil
			})
		},
	}
}
