package main

import (
	"context"

	"mcpm/plan/workspace"

	"github.com/spf13/pflag"

	"mcpm/apply/author"
)

func fmtCommand() command {
	return command{
		name:    "fmt",
		summary: "lay the stack out in the canonical way",
		longHelp: `Lays out stack.hcl and stack.local.hcl in the canonical way, and prints the name
of each that it changed. Comments, line ends and a byte order mark stay.`,
		example: "mcpm fmt --check",
		setUp: func(a *app, flags *pflag.FlagSet) action {
			check := flags.Bool("check", false, "change nothing; exit 2 if a file would change")
			return a.inWorkspace(func(ctx context.Context, ws *workspace.Workspace, _ []string) error {
				changed, err := author.Format(ctx, ws, !*check)
				for _, name := range changed {
					a.stdout().Println(name)
				}
				if err == nil && *check && len(changed) > 0 {
					return exitChanges
				}
				return err
			})
		},
	}
}
