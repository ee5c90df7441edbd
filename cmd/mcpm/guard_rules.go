package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/view"
	"mcpm/guard/local"
)

func guardRulesCommand() command {
	return command{
		name: "guard rules", operands: "[RULE]", maxOperands: 1,
		summary: "list the guard's rules",
		longHelp: `Prints each rule with its usual action and its category in the OWASP MCP Top 10.
For one rule it adds examples that match and that do not.`,
		example: "mcpm guard rules\nmcpm guard rules credential-in-result",
		setUp: func(a *app, flags *pflag.FlagSet) action {
			a.formatFlag(flags)
			return func(_ context.Context, operands []string) error {
				list, err := local.ListRules(operands)
				if err != nil {
					return err
				}
				return printResult(a, list, view.Printer.Rules)
			}
		},
	}
}
