package main

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan"
)

func showCommand() command {
	return command{
		name: "show", operands: "[FILE]", maxOperands: 1,
		summary: "show what was applied, or a saved plan",
		about: `Prints what the last apply recorded for this checkout, which is what "mcpm run"
starts. With FILE, prints that saved plan.`,
		example: "mcpm show --format json\nmcpm show files.plan",
		bind: func(a *app, flags *pflag.FlagSet) action {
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
	return emit(a, saved.Report, view.Printer.Plan)
}

func (a *app) showApplied() error {
	workspace, err := a.workspace()
	if err != nil {
		return err
	}
	applied, err := workspace.Applied()
	if err != nil {
		return err
	}
	return emit(a, applied, func(out view.Printer, applied plan.Applied) {
		if len(applied.Resources) == 0 {
			out.Say(`Nothing has been applied from this checkout. "mcpm plan" shows what would be.`)
			return
		}
		out.Say(fmt.Sprintf("The stack %q, as applied from %s:", applied.Stack, applied.Root))
		out.Resources(applied.Resources)
	})
}
