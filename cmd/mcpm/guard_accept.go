package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/apply"
	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/terminal"
)

func guardAcceptCommand() cli.Command {
	return cli.Command{
		Name: "guard accept", Operands: "SERVER | CODE", MinOperands: 1, MaxOperands: 1,
		Summary: "let through what a guard holds back",
		LongHelp: `For a server, shows the definitions that differ from their pins, asks, and pins them
on this machine; "mcpm lock --probe" does that for the team. For the code in a
refusal, shows the message, asks, and lets it through once. It needs a terminal,
so that an agent does not run it by accident.`,
		Example: "mcpm guard accept files\nmcpm guard accept k3v7q2xa",
		SetUp: func(a *cli.App, _ *pflag.FlagSet) cli.Action {
			return func(ctx context.Context, operands []string) error {
				if err := terminal.Require("guard accept"); err != nil {
					return err
				}
				ws, err := a.WorkspaceOrRepo()
				if err != nil {
					return err
				}
				withheld, err := apply.FindWithheld(a.Host, ws.Root(), operands[0])
				if err != nil {
					return err
				}
				a.Stdout().Withheld(withheld)
				if err := terminal.Confirm(ctx, "Accept this?"); err != nil {
					return err
				}
				if err := withheld.Accept(); err != nil {
					return err
				}
				a.Stdout().Println(withheld.SuccessMessage)
				return nil
			}
		},
	}
}
