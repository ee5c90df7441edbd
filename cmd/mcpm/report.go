package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan/audit/usage"
)

func reportCommand() cli.Command {
	return cli.Command{
		Name:    "report",
		Summary: "show what agents have done, and the blocks that would allow only that",
		LongHelp: `Sums up the guards' ledger and events for this checkout, or without an applied stack
for the machine: use, spikes, budgets, reliability, unused tools, paths and hosts, and
the files that were written. It ends in guard and confine blocks to paste.`,
		Example: "mcpm report --since 7d\nmcpm report --format html --imports imports.txt >report.html",
		SetUp: func(a *cli.App, flags *pflag.FlagSet) cli.Action {
			var options usage.Options
			cli.DurationFlag(flags, &options.Since, "since", "only the last `LENGTH` of time, such as 2h or 7d")
			flags.StringVar(&options.Imports, "imports", "", "rank the written files by the edge list in `FILE`")
			flags.BoolVar(&options.All, "all", false, "cover every server on this machine")
			a.FormatFlag(flags, cli.HTMLFormat)
			return func(ctx context.Context, _ []string) error {
				ws, err := a.WorkspaceOrRepo()
				if err != nil {
					return err
				}
				a.Root = ws.Root()
				result, err := usage.Make(ctx, ws, options)
				switch {
				case err != nil:
					return err
				case a.Format == cli.HTMLFormat:
					return a.Stdout().UsagePage(result)
				}
				return cli.PrintResult(a, result, view.Printer.Usage)
			}
		},
	}
}
