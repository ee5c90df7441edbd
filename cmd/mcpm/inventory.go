package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan/audit/configured"
	"mcpm/spec/finding"
)

func inventoryCommand() cli.Command {
	return cli.Command{
		Name:    "inventory",
		Summary: "list the servers that are configured, and those that are not approved",
		LongHelp: `Reads the client files of this checkout, and lists every path that it considered
and every server in them. The approved list is the stack, or --inventory. It needs
no stack, writes nothing and opens no socket. It exits 3 if a server is not
approved or holds a credential, and 1 if the approved list cannot be read.`,
		Example: "mcpm inventory --include-home\nmcpm inventory --inventory approved.yaml --format json",
		SetUp: func(a *cli.App, flags *pflag.FlagSet) cli.Action {
			var options configured.Options
			flags.BoolVar(&options.IncludeHome, "include-home", false, "read your own client files too")
			flags.StringArrayVar(&options.Configs, "config", nil, "read the client file at `PATH` too; can be repeated")
			flags.StringVar(&options.ApprovedList, "inventory", "",
				"take the approved servers from `FILE`, not from the stack")
			a.FormatFlag(flags)
			options.Vars = cli.VarFlag(flags)
			return func(ctx context.Context, _ []string) error {
				ws, err := a.WorkspaceOrRepo()
				if err != nil {
					return err
				}
				a.Root = ws.Root()
				report, err := configured.List(ctx, ws, options)
				if err != nil {
					return err
				}
				if err := cli.PrintResult(a, report, view.Printer.Inventory); err != nil || !finding.HasError(report.Findings) {
					return err
				}
				return cli.ExitRefused
			}
		},
	}
}
