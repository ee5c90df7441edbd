package main

import (
	"context"

	"mcpm/plan/audit/status"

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
fleet that this machine has opted into.

It also sums up what the guards have found since you last ran it, and shows your
personal stack, which does not affect the exit status.`,
		example: "mcpm status",
		setUp: func(a *app, flags *pflag.FlagSet) action {
			a.formatFlag(flags)
			vars := varFlag(flags)
			return func(ctx context.Context, _ []string) error { return a.status(ctx, vars) }
		},
	}
}

func (a *app) status(ctx context.Context, vars map[string]string) error {
	ws, err := a.workspace()
	if _, personalErr := a.host.FindPersonal(); err != nil && personalErr == nil {
		a.personal = true
		ws, err = a.workspace()
	}
	if err != nil {
		return err
	}
	table, err := status.Check(ctx, ws, vars)
	if err != nil {
		return err
	}
	a.exporter().ExportDrift(ws, fleet.Everything, fleet.Drift{
		Drifted: table.Drifted(), Deviations: table.Deviations, Findings: table.Findings,
	})
	if err := table.AddPersonal(ctx, ws); err != nil {
		a.stderr().Println(`Your personal stack cannot be shown; "mcpm -g status" says why.`)
	}
	if err := printResult(a, table, view.Printer.Status); err != nil {
		return err
	}
	// A program that reads JSON does not count as the user looking.
	for shown := &table; shown != nil && a.format == textFormat; shown = shown.Personal {
		shown.MarkSeen()
	}
	switch {
	case finding.Refuses(table.Findings):
		return exitRefused
	case table.Drifted():
		return exitChanges
	}
	return nil
}
