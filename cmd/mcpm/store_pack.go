package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"mcpm/apply"
	"mcpm/apply/pack"
	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan/workspace"
	"mcpm/providers/source"
)

func storePackCommand() cli.Command {
	return cli.Command{
		Name: "store pack", Operands: "DEST", MinOperands: 1, MaxOperands: 1,
		Summary: "pack all that the lock names, for a machine with no network",
		LongHelp: `Writes every tarball, wheel and image that the lock names to DEST: a file, or
oci:REGISTRY/NAME:TAG. It fetches what is not cached, and installs and runs
nothing. The same lock and platforms give the same bytes. A pack holds no
advisories, so run "mcpm verify" first.`,
		Example: "mcpm store pack acme.pack\nmcpm store pack --platform linux/amd64 oci:registry.example.com/team/pack:1",
		SetUp:   setUpStorePack,
	}
}

func setUpStorePack(a *cli.App, flags *pflag.FlagSet) cli.Action {
	var platforms []source.Platform
	flags.Func("platform", "pack only for `OS/ARCH`, not for all; may be repeated", func(text string) error {
		supported := source.Platforms()
		i := slices.IndexFunc(supported, func(platform source.Platform) bool { return platform.String() == text })
		if i < 0 {
			return errors.New("use linux, darwin or windows, then /amd64 or /arm64")
		}
		platforms = append(platforms, supported[i])
		return nil
	})
	a.OfflineFlag(flags)
	a.FormatFlag(flags)
	return a.InWorkspace(func(ctx context.Context, ws *workspace.Workspace, operands []string) error {
		if platforms == nil {
			platforms = source.Platforms()
		}
		return a.WithSession(ctx, ws, func(session *apply.Session) error {
			if _, err := session.UndoInterrupted(ctx); err != nil {
				return err
			}
			packed, err := pack.Write(ctx, ws, operands[0], platforms)
			if err != nil {
				return err
			}
			return cli.PrintResult(a, packed, func(out view.Printer, packed pack.Packed) {
				out.Println(fmt.Sprintf("Packed %s (%s) for %s into %s.",
					view.Count(packed.Archives, "archive"), view.Size(packed.Bytes),
					view.Count(len(packed.Servers), "server"), packed.Destination))
				out.Println(
					`In a checkout of this lock, run "mcpm store unpack" with it, then "mcpm apply --frozen --offline".`)
			})
		})
	})
}
