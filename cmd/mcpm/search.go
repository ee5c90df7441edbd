package main

import (
	"context"

	"mcpm/plan/audit/search"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/view"
)

func searchCommand() command {
	return command{
		name: "search", operands: "WORD", minOperands: 1, maxOperands: 1,
		summary: "find servers in the MCP registry",
		longHelp: `Lists the servers whose names hold WORD, in the official MCP registry or the one
that MCPM_REGISTRY_URL names. It needs no stack.`,
		example: "mcpm search github",
		setUp: func(a *app, flags *pflag.FlagSet) action {
			limit := flags.Int("limit", 20, "list at most `N` servers")
			a.formatFlag(flags)
			return func(ctx context.Context, operands []string) error {
				if *limit < 1 {
					return searchCommand().usageError("--limit must be at least 1")
				}
				matches, err := search.Registry(ctx, a.host, operands[0], *limit)
				if err != nil {
					return err
				}
				return printResult(a, matches, view.Printer.Matches)
			}
		},
	}
}
