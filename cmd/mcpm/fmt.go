package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/apply/author"
	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/plan/workspace"
)

func fmtCommand() cli.Command {
	return cli.Command{
		Name:    "fmt",
		Summary: "lay the stack out in the canonical way",
		LongHelp: `Lays out stack.hcl and stack.local.hcl in the canonical way, and prints the name
of each that it changed. Comments, line ends and a byte order mark stay.`,
		Example: "mcpm fmt --check",
		SetUp: func(a *cli.App, flags *pflag.FlagSet) cli.Action {
			check := flags.Bool("check", false, "change nothing; exit 2 if a file would change")
			return a.InWorkspace(func(ctx context.Context, ws *workspace.Workspace, _ []string) error {
				changed, err := author.Format(ctx, ws, !*check)
				for _, name := range changed {
					a.Stdout().Println(name)
				}
				if err == nil && *check && len(changed) > 0 {
					return cli.ExitChanges
				}
				return err
			})
		},
	}
}
