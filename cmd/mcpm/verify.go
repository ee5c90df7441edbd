package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/plan"
	"mcpm/plan/render"
	"mcpm/spec/finding"
)

func verifyCommand() command {
	return command{
		name:    "verify",
		summary: "prove the lock again, for CI",
		about: `Asks the registries, the MCP registry and OSV about every pin, verifies the
provenance, checks the store, and judges it all by the policy. It needs no apply
and no secret. It exits 0 if the lock holds, 3 if it is refused, and 1 if a
service could not be reached.`,
		example: "mcpm verify --format json",
		bind: func(a *app, flags *pflag.FlagSet) action {
			a.offlineFlag(flags)
			a.formatFlag(flags)
			vars := varFlag(flags)
			return a.inWorkspace(func(ctx context.Context, workspace *plan.Workspace, _ []string) error {
				verification, err := workspace.Verify(ctx, vars)
				if err != nil {
					return err
				}
				switch err := emit(a, verification, render.Printer.Verification); {
				case err != nil:
					return err
				case finding.Refuses(verification.Findings):
					return exitRefused
				case !verification.Complete():
					return exitError
				}
				return nil
			})
		},
	}
}
