package main

import (
	"context"
	"errors"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan"
	"mcpm/plan/change"
	"mcpm/plan/config"
	"mcpm/plan/workspace"
	"mcpm/spec/diag"
)

// validation is the result of "mcpm validate".
type validation struct {
	FormatVersion int         `json:"format_version"`
	Valid         bool        `json:"valid"`
	Diagnostics   []diag.Item `json:"diagnostics"`
}

func validateCommand() cli.Command {
	return cli.Command{
		Name:    "validate",
		Summary: "check the stack",
		LongHelp: `Reports every mistake in the stack at once. It reads no client's file and does not
use the network, so a module from a registry must be locked first.`,
		Example: "mcpm validate --format json",
		SetUp: func(a *cli.App, flags *pflag.FlagSet) cli.Action {
			a.FormatFlag(flags)
			vars := cli.VarFlag(flags)
			return a.InWorkspace(func(ctx context.Context, ws *workspace.Workspace, _ []string) error {
				cfg, err := config.Load(ctx, ws, vars)
				if err == nil {
					err = plan.Validate(ws, cfg)
				}
				result := validation{FormatVersion: change.FormatVersion, Valid: err == nil, Diagnostics: []diag.Item{}}
				if invalid, ok := errors.AsType[*diag.Error](err); ok && a.Format == cli.JSONFormat {
					result.Diagnostics = invalid.Items()
					return errors.Join(cli.PrintJSON(result), cli.ExitError)
				}
				if err != nil {
					return err
				}
				return cli.PrintResult(a, result, func(out view.Printer, _ validation) { out.Println("The stack is valid.") })
			})
		},
	}
}
