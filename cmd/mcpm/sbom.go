package main

import (
	"context"
	"os"

	"github.com/CycloneDX/cyclonedx-go"
	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/plan/audit/sbom"
	"mcpm/plan/workspace"
)

func sbomCommand() cli.Command {
	return cli.Command{
		Name:    "sbom",
		Summary: "print every locked package as CycloneDX",
		LongHelp: `Prints a CycloneDX 1.6 document in JSON, from the stack and the lock alone. Each
server depends on all the packages of its tree. An image is one component, a
command has none, and a URL is a service. A skill has a part for each file.`,
		Example: "mcpm sbom >sbom.cdx.json",
		SetUp: func(a *cli.App, flags *pflag.FlagSet) cli.Action {
			// The output is always JSON. --format is accepted for scripts that pass it to every command.
			a.FormatFlag(flags)
			flags.Lookup("format").Hidden = true
			return a.InWorkspace(func(ctx context.Context, ws *workspace.Workspace, _ []string) error {
				bom, err := sbom.Make(ctx, ws)
				if err != nil {
					return err
				}
				return cyclonedx.NewBOMEncoder(os.Stdout, cyclonedx.BOMFileFormatJSON).SetPretty(true).EncodeVersion(bom,
					cyclonedx.SpecVersion1_6)
			})
		},
	}
}
