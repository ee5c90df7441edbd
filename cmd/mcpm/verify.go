package main

import (
	"context"

	"mcpm/plan/workspace"

	"github.com/spf13/pflag"

	"mcpm/apply"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/spec/finding"
)

func verifyCommand() command {
	return command{
		name:    "verify",
		summary: "check the lock against its sources, for CI",
		longHelp: `Asks the registries, the MCP registry and OSV about every pin, verifies the
provenance, checks the store, asks each URL for its tools, and judges it all by
the policy. It needs no apply, and sends a secret only to a URL that was applied with
that secret. It exits 0 if the lock holds, 3 if it is refused, and 1 if a service
could not be reached.`,
		example: "mcpm verify --format json\nmcpm verify --probe",
		setUp: func(a *app, flags *pflag.FlagSet) action {
			probe := flags.Bool("probe", false, "start each local server in a sandbox, and compare its tools with the lock's")
			a.offlineFlag(flags)
			a.formatFlag(flags)
			vars := varFlag(flags)
			return a.inWorkspace(func(ctx context.Context, ws *workspace.Workspace, _ []string) error {
				verification, err := apply.Verify(ctx, ws, vars, *probe)
				if err != nil {
					return err
				}
				switch err := printResult(a, verification, view.Printer.Verification); {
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
