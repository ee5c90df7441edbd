package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/guard/local"
)

func guardRulesCommand() cli.Command {
	return cli.Command{
		Name: "guard rules", Operands: "[RULE]", MaxOperands: 1,
		Summary: "list the guard's rules",
		LongHelp: `Prints each rule with its usual action and its category in the OWASP MCP Top 10.
For one rule it adds examples that match and that do not.`,
		Example: "mcpm guard rules\nmcpm guard rules credential-in-result",
		SetUp: func(a *cli.App, flags *pflag.FlagSet) cli.Action {
			a.FormatFlag(flags)
			return func(_ context.Context, operands []string) error {
				list, err := local.ListRules(operands)
				if err != nil {
					return err
				}
				return cli.PrintResult(a, list, view.Printer.Rules)
			}
		},
	}
}
