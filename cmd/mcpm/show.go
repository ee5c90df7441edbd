package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan"
	"mcpm/plan/audit/status"
)

func showCommand() cli.Command {
	return cli.Command{
		Name: "show", Operands: "[FILE]", MaxOperands: 1,
		Summary: "show what was applied, or a saved plan",
		LongHelp: `Prints what the last apply recorded for this checkout, which is what "mcpm run"
starts. With FILE, prints that saved plan.`,
		Example: "mcpm show --format json\nmcpm show files.plan",
		SetUp: func(a *cli.App, flags *pflag.FlagSet) cli.Action {
			a.FormatFlag(flags)
			return func(_ context.Context, operands []string) error {
				if len(operands) > 0 {
					return showSaved(a, operands[0])
				}
				return showApplied(a)
			}
		},
	}
}

func showSaved(a *cli.App, path string) error {
	saved, err := plan.LoadSaved(path)
	if err != nil {
		return err
	}
	a.Root = saved.Desired.Record.Root
	return cli.PrintResult(a, saved.Report, view.Printer.Plan)
}

func showApplied(a *cli.App) error {
	ws, err := a.Workspace()
	if err != nil {
		return err
	}
	applied, err := status.ReadApplied(ws)
	if err != nil {
		return err
	}
	return cli.PrintResult(a, applied, view.Printer.Applied)
}
