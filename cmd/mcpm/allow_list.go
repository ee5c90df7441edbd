package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/plan/audit/allowlist"
)

func allowListCommand() cli.Command {
	return cli.Command{
		Name:     "allow-list",
		Operands: "[CLIENT]",
		Summary:  "print the administrator's file that limits a client to the stack",
		LongHelp: `Prints the file that makes a client refuse every server but those of the stack or
of a module, for device management to install. It installs nothing. Without a
client, it lists the clients that have such a file, where each goes, and how a
user can get round it.`,
		Example: "mcpm allow-list codex >requirements.toml\n" +
			"mcpm allow-list claude-code --module ./org --stack web --stack api",
		MaxOperands: 1,
		SetUp: func(a *cli.App, flags *pflag.FlagSet) cli.Action {
			var options allowlist.Options
			flags.StringVar(&options.Module, "module", "", "admit the servers of the module at `SOURCE`, not the stack's")
			flags.StringToStringVar(&options.Inputs, "input", nil, "give the module an input, as `NAME=VALUE`")
			flags.StringArrayVar(&options.Stacks, "stack", nil, "admit them in the stack called `NAME`; can be repeated")
			flags.StringArrayVar(&options.Programs, "program", nil,
				"admit mcpm at `PATH` instead of this program's path; can be repeated")
			return func(ctx context.Context, operands []string) error {
				if len(operands) == 0 {
					describeAllowLists(os.Stdout, allowlist.Files...)
					return nil
				}
				file, err := allowlist.Lookup(operands[0])
				if err != nil {
					return err
				}
				find := a.Workspace
				if options.Module != "" {
					find = a.WorkspaceOrRepo
				}
				ws, err := find()
				if err != nil {
					return err
				}
				content, err := file.Make(ctx, ws, options)
				if err != nil {
					return err
				}
				describeAllowLists(os.Stderr, file)
				_, err = os.Stdout.Write(content)
				return err
			}
		},
	}
}

// describeAllowLists prints where each of the administrator's files goes, and how a user can get round it.
func describeAllowLists(to io.Writer, files ...allowlist.File) {
	for _, file := range files {
		fmt.Fprintf(to, "%s\n  Linux    %s\n  macOS    %s\n  Windows  %s\n  %s\n\n", file.Client, file.Linux, file.MacOS,
			file.Windows, file.Limits)
	}
	fmt.Fprintln(to, allowlist.CommonLimit)
}
