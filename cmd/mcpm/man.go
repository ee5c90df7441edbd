package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/manual"
	"mcpm/providers/disk"
	"mcpm/spec/remedy"
)

func manCommand() cli.Command {
	return cli.Command{
		Name: "man", Operands: "DIR", MinOperands: 1, MaxOperands: 1,
		Summary:  "write the manual pages",
		LongHelp: "Writes mcpm.1, and a page for each command made from its help, into DIR.",
		Example:  "mcpm man ~/.local/share/man/man1",
		SetUp: func(a *cli.App, _ *pflag.FlagSet) cli.Action {
			return func(_ context.Context, operands []string) error {
				dir, err := filepath.Abs(operands[0])
				if err != nil {
					return err
				}
				for name, page := range manual.Pages(a.DescribeCommands()) {
					if err := disk.Write(filepath.Join(dir, name), []byte(page), disk.Shared); err != nil {
						return remedy.With(fmt.Errorf("cannot write the manual into %s: %w", dir, err),
							"Name a folder that you can write to")
					}
				}
				return nil
			}
		},
	}
}
