package main

import (
	"context"

	"mcpm/plan/audit/why"
	"mcpm/plan/workspace"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/view"
)

func whyCommand() command {
	return command{
		name: "why", operands: "SERVER | SKILL | PACKAGE[@VERSION]", minOperands: 1, maxOperands: 1,
		summary: "explain a server's trust score, or who brings in a package",
		longHelp: `For a server or a skill, shows what is locked, each point of its trust score and
its findings. For a package, lists the servers whose locked trees hold it.`,
		example: "mcpm why files\nmcpm why zod@3.25.76",
		setUp: func(a *app, flags *pflag.FlagSet) action {
			a.offlineFlag(flags)
			a.formatFlag(flags)
			vars := varFlag(flags)
			return a.inWorkspace(func(ctx context.Context, ws *workspace.Workspace, operands []string) error {
				explanation, err := why.Explain(ctx, ws, vars, operands[0])
				if err != nil {
					return err
				}
				return printResult(a, explanation, view.Printer.Explanation)
			})
		},
	}
}
