package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/apply/author"
	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/view"
)

func importCommand() cli.Command {
	return cli.Command{
		Name:    "import",
		Summary: "turn the servers and skills that your clients have into a stack",
		LongHelp: `Reads every client's files in the project, and getmcpm's mcpm.yaml. It writes
stack.hcl, or adds to it, and moves inline credentials into the secret store. An
entry that would not work the same under mcpm is left alone, and listed with the
reason. With -g, it reads your own files instead, and writes your personal stack.
It starts no server and changes no client; the next apply
replaces the old entries.

Installed skills are imported too, with the sources that the locks of apm,
ToolHive, Vercel's skills and gh skill name for them.`,
		Example: "mcpm import\nmcpm -g import\nmcpm import --from cursor --dry-run\nmcpm import --include-home",
		SetUp: func(a *cli.App, flags *pflag.FlagSet) cli.Action {
			var options author.ImportOptions
			flags.StringSliceVar(&options.From, "from", nil, "read only this `CLIENT` or other tool; can be repeated")
			flags.BoolVar(&options.IncludeHome, "include-home", false, "also import the servers in your own files")
			flags.BoolVar(&options.DryRun, "dry-run", false, "print what would be added, and write nothing")
			a.FormatFlag(flags)
			options.Vars = cli.VarFlag(flags)
			return func(ctx context.Context, _ []string) error {
				ws, err := a.WorkspaceOrRepo()
				if err != nil {
					return err
				}
				report, err := author.Import(ctx, ws, options)
				if err != nil {
					return err
				}
				return cli.PrintResult(a, report, view.Printer.Import)
			}
		},
	}
}
