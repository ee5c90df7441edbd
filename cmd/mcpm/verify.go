package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/apply"
	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan/workspace"
	"mcpm/spec/finding"
)

func verifyCommand() cli.Command {
	return cli.Command{
		Name:    "verify",
		Summary: "check the lock against its sources, for CI",
		LongHelp: `Asks the registries, the MCP registry and OSV about every pin, verifies the
provenance, checks the store, asks each URL for its tools, and judges it all by
the policy. It needs no apply, and sends a secret only to a URL that was applied with
that secret. It exits 0 if the lock holds, 3 if it is refused, and 1 if a service
could not be reached.`,
		Example: "mcpm verify --format json\nmcpm verify --probe",
		SetUp: func(a *cli.App, flags *pflag.FlagSet) cli.Action {
			probe := flags.Bool("probe", false, "start each local server in a sandbox, and compare its tools with the lock's")
			a.OfflineFlag(flags)
			a.FormatFlag(flags)
			vars := cli.VarFlag(flags)
			return a.InWorkspace(func(ctx context.Context, ws *workspace.Workspace, _ []string) error {
				verification, err := apply.Verify(ctx, ws, vars, *probe)
				if err != nil {
					return err
				}
				switch err := cli.PrintResult(a, verification, view.Printer.Verification); {
				case err != nil:
					return err
				case finding.HasError(verification.Findings):
					return cli.ExitRefused
				case !verification.Complete():
					return cli.ExitError
				}
				return nil
			})
		},
	}
}
