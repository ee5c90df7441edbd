package main

import (
	"context"
	"fmt"
	"path/filepath"

	"mcpm/cmd/mcpm/internal/manual"

	"github.com/spf13/pflag"

	"mcpm/providers/disk"
	"mcpm/spec/remedy"
)

func manCommand() command {
	return command{
		name: "man", operands: "DIR", minOperands: 1, maxOperands: 1,
		summary:  "write the manual pages",
		longHelp: "Writes mcpm.1, and a page for each command made from its help, into DIR.",
		example:  "mcpm man ~/.local/share/man/man1",
		setUp: func(*app, *pflag.FlagSet) action {
			return func(_ context.Context, operands []string) error {
				dir, err := filepath.Abs(operands[0])
				if err != nil {
					return err
				}
				for name, page := range manual.Pages(describeCommands()) {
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
