package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/guard/local"
)

func guardEventsCommand() cli.Command {
	return cli.Command{
		Name:    "guard events",
		Summary: "show what the guards on this machine have done",
		LongHelp: `Prints the latest events, oldest first. An event says which rule matched and
where. It holds none of the message, and no secret.`,
		Example: "mcpm guard events\nmcpm guard events --server files --since 24h --format json",
		SetUp: func(a *cli.App, flags *pflag.FlagSet) cli.Action {
			var query local.Query
			flags.StringVar(&query.Server, "server", "", "show only the events of the server `NAME`")
			flags.StringVar(&query.Rule, "rule", "", "show only the events of `RULE`")
			cli.DurationFlag(flags, &query.Since, "since", "show only the last `LENGTH` of time, such as 2h or 7d")
			flags.UintVar(&query.Limit, "limit", 100, "show at most `N` events (100 unless given; 0 for all)")
			a.FormatFlag(flags)
			return func(context.Context, []string) error {
				list, err := local.ListEvents(a.Host.Home, query)
				if err != nil {
					return err
				}
				return cli.PrintResult(a, list, view.Printer.Events)
			}
		},
	}
}
