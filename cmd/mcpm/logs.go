package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/guard/launch"
)

func logsCommand() cli.Command {
	return cli.Command{
		Name: "logs", Operands: "[STACK/]SERVER", MinOperands: 1, MaxOperands: 1,
		Summary: "show what a server has written, and how it ended",
		LongHelp: `Prints the server's recent stderr, starts and exits, whichever client started it.
Secrets and credentials are redacted. The number in brackets tells the sessions
of several clients apart.`,
		Example: "mcpm logs files\nmcpm logs files --follow",
		SetUp: func(a *cli.App, flags *pflag.FlagSet) cli.Action {
			follow := flags.Bool("follow", false, "keep printing new lines until interrupted")
			count := flags.Uint("lines", 200, "print only the last `N` lines")
			return a.OnServer(func(ctx context.Context, target string, _ []string) error {
				file, err := launch.FindLog(a.Host.Home, a.Dir, target)
				if err != nil {
					return err
				}
				entries, err := file.Read()
				if err != nil {
					return err
				}
				if len(entries) == 0 {
					a.Stderr().Println("No client has started " + target + " yet.")
				}
				a.Stdout().Log(entries[uint(len(entries))-min(*count, uint(len(entries))):])
				if *follow {
					return file.Follow(ctx, entries, a.Stdout().Log)
				}
				return nil
			})
		},
	}
}
