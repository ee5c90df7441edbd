package main

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"mcpm/apply"
	"mcpm/apply/pack"
	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan/workspace"
	"mcpm/providers/source"
	"mcpm/spec/remedy"
)

func storeUnpackCommand() cli.Command {
	return cli.Command{
		Name: "store unpack", Operands: "SOURCE", MinOperands: 1, MaxOperands: 1,
		Summary: "copy the locked packages from a pack into the cache",
		LongHelp: `Reads a pack from SOURCE: a file, or oci:REGISTRY/NAME with a tag or a digest.
It keeps only the archives that this stack's lock names for this machine, and
checks their hashes. "mcpm apply --frozen --offline" then needs no network.
It exits 1 if the pack lacks something, and 3 if a hash does not match.`,
		Example: "mcpm store unpack acme.pack\nmcpm store unpack oci:registry.example.com/team/pack:1",
		SetUp:   setUpStoreUnpack,
	}
}

func setUpStoreUnpack(a *cli.App, flags *pflag.FlagSet) cli.Action {
	a.FormatFlag(flags)
	return a.InWorkspace(func(ctx context.Context, ws *workspace.Workspace, operands []string) error {
		return a.WithSession(ctx, ws, func(session *apply.Session) error {
			if _, err := session.UndoInterrupted(ctx); err != nil {
				return err
			}
			unpacked, err := pack.Read(ctx, ws, operands[0])
			if err != nil {
				return err
			}
			if err := cli.PrintResult(a, unpacked, view.Printer.Unpacked); err != nil || len(unpacked.Missing) == 0 {
				return err
			}
			first := unpacked.Missing[0]
			return remedy.With(fmt.Errorf("the pack lacks %s that the lock names, such as %s for %s",
				view.Count(len(unpacked.Missing), "archive"), first.Archive, first.Address),
				"Make it again from this lock, for the platform %s", source.ThisPlatform())
		})
	})
}
