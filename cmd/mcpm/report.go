package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan/audit/usage"
)

func reportCommand() command {
	return command{
		name:    "report",
		summary: "show what agents have done, and the blocks that would allow only that",
		longHelp: `Sums up the guards' ledger and events for this checkout, or without an applied stack
for the machine: use, spikes, budgets, reliability, unused tools, paths and hosts, and
the files that were written. It ends in guard and confine blocks to paste.`,
		example: "mcpm report --since 7d\nmcpm report --format html --imports imports.txt >report.html",
		setUp: func(a *app, flags *pflag.FlagSet) action {
			var options usage.Options
			durationFlag(flags, &options.Since, "since", "only the last `LENGTH` of time, such as 2h or 7d")
			flags.StringVar(&options.Imports, "imports", "", "rank the written files by the edge list in `FILE`")
			flags.BoolVar(&options.All, "all", false, "cover every server on this machine")
			a.formatFlag(flags, htmlFormat)
			return func(ctx context.Context, _ []string) error {
				ws, err := a.workspaceOrRepo()
				if err != nil {
					return err
				}
				a.root = ws.Root()
				result, err := usage.Make(ctx, ws, options)
				switch {
				case err != nil:
					return err
				case a.format == htmlFormat:
					return a.stdout().UsagePage(result)
				}
				return printResult(a, result, view.Printer.Usage)
			}
		},
	}
}
