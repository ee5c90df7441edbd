package main

import (
	"context"

	"mcpm/plan/audit/status"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan"
)

func showCommand() command {
	return command{
		name: "show", operands: "[FILE]", maxOperands: 1,
		summary: "show what was applied, or a saved plan",
		longHelp: `Prints what the last apply recorded for this checkout, which is what "mcpm run"
starts. With FILE, prints that saved plan.`,
		example: "mcpm show --format json\nmcpm show files.plan",
		setUp: func(a *app, flags *pflag.FlagSet) action {
			a.formatFlag(flags)
			return func(_ context.Context, operands []string) error {
				if len(operands) > 0 {
					return a.showSaved(operands[0])
				}
				return a.showApplied()
			}
		},
	}
}

func (a *app) showSaved(path string) error {
	saved, err := plan.LoadSaved(path)
	if err != nil {
		return err
	}
	a.root = saved.Desired.Record.Root
	return printResult(a, saved.Report, view.Printer.Plan)
}

func (a *app) showApplied() error {
	ws, err := a.workspace()
	if err != nil {
		return err
	}
	applied, err := status.ReadApplied(ws)
	if err != nil {
		return err
	}
	return printResult(a, applied, view.Printer.Applied)
}
