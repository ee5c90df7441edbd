package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/apply/fleet"
	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan/audit/status"
	"mcpm/spec/finding"
)

func statusCommand() cli.Command {
	return cli.Command{
		Name:    "status",
		Summary: "show each server against each client",
		LongHelp: `Prints a row for each server: the version that runs here, its state in mcpm,
and the state of its entry in each client, then any tool that a guard holds back.
An entry is "ok" only if its client would run it and the server's last start worked.
It exits 2 if an apply would change anything, a tool is held back, an entry is
shadowed or unreadable, or a start failed. It uses no network, except to tell a
fleet that this machine has opted into.

It also sums up what the guards have found since you last ran it, and shows your
personal stack, which does not affect the exit status.`,
		Example: "mcpm status",
		SetUp: func(a *cli.App, flags *pflag.FlagSet) cli.Action {
			a.FormatFlag(flags)
			vars := cli.VarFlag(flags)
			return func(ctx context.Context, _ []string) error { return showStatus(ctx, a, vars) }
		},
	}
}

func showStatus(ctx context.Context, a *cli.App, vars map[string]string) error {
	ws, err := a.Workspace()
	// Outside any project, the personal stack is shown.
	if _, personalErr := a.Host.FindPersonal(); err != nil && personalErr == nil {
		a.Personal = true
		ws, err = a.Workspace()
	}
	if err != nil {
		return err
	}
	table, err := status.Check(ctx, ws, vars)
	if err != nil {
		return err
	}
	a.Exporter().ExportDrift(ws, fleet.Everything, fleet.Drift{
		Drifted: table.NeedsAttention(), Deviations: table.Deviations, Findings: table.Findings,
	})
	if err := table.AddPersonal(ctx, ws); err != nil {
		a.Stderr().Println(`Your personal stack cannot be shown; "mcpm -g status" says why.`)
	}
	if err := cli.PrintResult(a, table, view.Printer.Status); err != nil {
		return err
	}
	// Only text output marks the guards' findings as seen, because JSON is read by a program.
	for shown := &table; shown != nil && a.Format == cli.TextFormat; shown = shown.Personal {
		shown.MarkSeen()
	}
	switch {
	case finding.HasError(table.Findings):
		return cli.ExitRefused
	case table.NeedsAttention():
		return cli.ExitChanges
	}
	return nil
}
