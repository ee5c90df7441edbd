package main

import (
	"context"

	"mcpm/apply"
	"mcpm/cmd/mcpm/internal/terminal"

	"github.com/spf13/pflag"
)

func guardAcceptCommand() command {
	return command{
		name: "guard accept", operands: "SERVER | CODE", minOperands: 1, maxOperands: 1,
		summary: "let through what a guard holds back",
		longHelp: `For a server, shows the definitions that differ from their pins, asks, and pins them
on this machine; "mcpm lock --probe" does that for the team. For the code in a
refusal, shows the message, asks, and lets it through once. It needs a terminal,
so that an agent does not run it by accident.`,
		example: "mcpm guard accept files\nmcpm guard accept k3v7q2xa",
		setUp: func(a *app, _ *pflag.FlagSet) action {
			return func(ctx context.Context, operands []string) error {
				if err := terminal.Require("guard accept"); err != nil {
					return err
				}
				ws, err := a.workspaceOrRepo()
				if err != nil {
					return err
				}
				withheld, err := apply.FindWithheld(a.host, ws.Root(), operands[0])
				if err != nil {
					return err
				}
				a.stdout().Withheld(withheld)
				if err := terminal.Confirm(ctx, "Accept this?"); err != nil {
					return err
				}
				if err := withheld.Accept(); err != nil {
					return err
				}
				a.stdout().Println(withheld.SuccessMessage)
				return nil
			}
		},
	}
}
