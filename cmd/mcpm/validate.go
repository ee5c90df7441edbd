package main

import (
	"context"
	"errors"

	"mcpm/plan/change"
	"mcpm/plan/config"
	"mcpm/plan/workspace"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan"
	"mcpm/spec/diag"
)

type validation struct {
	FormatVersion int         `json:"format_version"`
	Valid         bool        `json:"valid"`
	Diagnostics   []diag.Item `json:"diagnostics"`
}

func validateCommand() command {
	return command{
		name:    "validate",
		summary: "check the stack",
		longHelp: `Reports every mistake in the stack at once. It reads no client's file and does not
use the network, so a module from a registry must be locked first.`,
		example: "mcpm validate --format json",
		setUp: func(a *app, flags *pflag.FlagSet) action {
			a.formatFlag(flags)
			vars := varFlag(flags)
			return a.inWorkspace(func(ctx context.Context, ws *workspace.Workspace, _ []string) error {
				cfg, err := config.Load(ctx, ws, vars)
				if err == nil {
					err = plan.Validate(ws, cfg)
				}
				result := validation{FormatVersion: change.FormatVersion, Valid: err == nil, Diagnostics: []diag.Item{}}
				if invalid, ok := errors.AsType[*diag.Error](err); ok && a.format == jsonFormat {
					result.Diagnostics = invalid.Items()
					return errors.Join(printJSON(result), exitError)
				}
				if err != nil {
					return err
				}
				return printResult(a, result, func(out view.Printer, _ validation) { out.Println("The stack is valid.") })
			})
		},
	}
}
