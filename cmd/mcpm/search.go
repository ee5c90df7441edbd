package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan/audit/search"
)

func searchCommand() cli.Command {
	return cli.Command{
		Name: "search", Operands: "WORD", MinOperands: 1, MaxOperands: 1,
		Summary: "find servers in the MCP registry",
		LongHelp: `Lists the servers whose names hold WORD, in the official MCP registry or the one
that MCPM_REGISTRY_URL names. It needs no stack.`,
		Example: "mcpm search github",
		SetUp: func(a *cli.App, flags *pflag.FlagSet) cli.Action {
			limit := flags.Int("limit", 20, "list at most `N` servers")
			a.FormatFlag(flags)
			return func(ctx context.Context, operands []string) error {
				if *limit < 1 {
					return searchCommand().UsageError("--limit must be at least 1")
				}
				matches, err := search.Registry(ctx, a.Host, operands[0], *limit)
				if err != nil {
					return err
				}
				return cli.PrintResult(a, matches, view.Printer.Matches)
			}
		},
	}
}
