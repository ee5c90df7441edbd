package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/guard/launch"
)

func logsCommand() command {
	return command{
		name: "logs", operands: "[STACK/]SERVER", minOperands: 1, maxOperands: 1,
		summary: "show what a server has written, and how it ended",
		longHelp: `Prints the server's recent stderr, starts and exits, whichever client started it.
Secrets and credentials are redacted. The number in brackets tells the sessions
of several clients apart.`,
		example: "mcpm logs files\nmcpm logs files --follow",
		setUp: func(a *app, flags *pflag.FlagSet) action {
			follow := flags.Bool("follow", false, "keep printing new lines until interrupted")
			count := flags.Uint("lines", 200, "print only the last `N` lines")
			return a.onServer(func(ctx context.Context, target string, _ []string) error {
				file, err := launch.FindLog(a.host.Home, a.dir, target)
				if err != nil {
					return err
				}
				entries, err := file.Read()
				if err != nil {
					return err
				}
				if len(entries) == 0 {
					a.stderr().Println("No client has started " + target + " yet.")
				}
				a.stdout().Log(entries[uint(len(entries))-min(*count, uint(len(entries))):])
				if *follow {
					return file.Follow(ctx, entries, a.stdout().Log)
				}
				return nil
			})
		},
	}
}
