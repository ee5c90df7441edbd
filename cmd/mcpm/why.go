package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan/audit/why"
	"mcpm/plan/workspace"
)

func whyCommand() cli.Command {
	return cli.Command{
		Name: "why", Operands: "SERVER | SKILL | PACKAGE[@VERSION]", MinOperands: 1, MaxOperands: 1,
		Summary: "explain a server's trust score, or who brings in a package",
		LongHelp: `For a server or a skill, shows what is locked, each point of its trust score and
its findings. For a package, lists the servers whose locked trees hold it.`,
		Example: "mcpm why files\nmcpm why zod@3.25.76",
		SetUp: func(a *cli.App, flags *pflag.FlagSet) cli.Action {
			a.OfflineFlag(flags)
			a.FormatFlag(flags)
			vars := cli.VarFlag(flags)
			return a.InWorkspace(func(ctx context.Context, ws *workspace.Workspace, operands []string) error {
				explanation, err := why.Explain(ctx, ws, vars, operands[0])
				if err != nil {
					return err
				}
				return cli.PrintResult(a, explanation, view.Printer.Explanation)
			})
		},
	}
}
