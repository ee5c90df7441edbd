package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/view"
	"mcpm/guard/local"
)

func guardEventsCommand() command {
	return command{
		name:    "guard events",
		summary: "show what the guards on this machine have done",
		longHelp: `Prints the latest events, oldest first. An event says which rule matched and
where. It holds none of the message, and no secret.`,
		example: "mcpm guard events\nmcpm guard events --server files --since 24h --format json",
		setUp: func(a *app, flags *pflag.FlagSet) action {
			var query local.Query
			flags.StringVar(&query.Server, "server", "", "show only the events of the server `NAME`")
			flags.StringVar(&query.Rule, "rule", "", "show only the events of `RULE`")
			durationFlag(flags, &query.Since, "since", "show only the last `LENGTH` of time, such as 2h or 7d")
			flags.UintVar(&query.Limit, "limit", 100, "show at most `N` events (100 unless given; 0 for all)")
			a.formatFlag(flags)
			return func(context.Context, []string) error {
				list, err := local.ListEvents(a.host.Home, query)
				if err != nil {
					return err
				}
				return printResult(a, list, view.Printer.Events)
			}
		},
	}
}
