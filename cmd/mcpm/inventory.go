package main

import (
	"context"

	"mcpm/plan/audit/configured"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/view"
	"mcpm/spec/finding"
)

func inventoryCommand() command {
	return command{
		name:    "inventory",
		summary: "list the servers that are configured, and those that are not approved",
		longHelp: `Reads the client files of this checkout, and lists every path that it considered
and every server in them. The approved list is the stack, or --inventory. It needs
no stack, writes nothing and opens no socket. It exits 3 if a server is not
approved or holds a credential, and 1 if the approved list cannot be read.`,
		example: "mcpm inventory --include-home\nmcpm inventory --inventory approved.yaml --format json",
		setUp: func(a *app, flags *pflag.FlagSet) action {
			var options configured.Options
			flags.BoolVar(&options.IncludeHome, "include-home", false, "read your own client files too")
			flags.StringArrayVar(&options.Configs, "config", nil, "read the client file at `PATH` too; can be repeated")
			flags.StringVar(&options.ApprovedList, "inventory", "",
				"take the approved servers from `FILE`, not from the stack")
			a.formatFlag(flags)
			options.Vars = varFlag(flags)
			return func(ctx context.Context, _ []string) error {
				ws, err := a.workspaceOrRepo()
				if err != nil {
					return err
				}
				a.root = ws.Root()
				report, err := configured.List(ctx, ws, options)
				if err != nil {
					return err
				}
				if err := printResult(a, report, view.Printer.Inventory); err != nil || !finding.Refuses(report.Findings) {
					return err
				}
				return exitRefused
			}
		},
	}
}
