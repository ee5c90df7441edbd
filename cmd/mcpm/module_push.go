package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/apply/author"
	"mcpm/cmd/mcpm/internal/cli"
)

func modulePushCommand() cli.Command {
	return cli.Command{
		Name: "module push", Operands: "[FOLDER] oci:REGISTRY/NAME:TAG", MinOperands: 1, MaxOperands: 2,
		Summary: "publish a module to an OCI registry",
		LongHelp: `Checks the module.hcl in FOLDER, or in this folder, pushes it with what "docker
login" has stored, and prints its address by digest, which is what cosign signs.
A tag such as 1.2.0 that holds something else already is not replaced.`,
		Example: "mcpm module push ./org oci:registry.example.com/acme/mcp:1.2.0",
		SetUp: func(a *cli.App, _ *pflag.FlagSet) cli.Action {
			return func(ctx context.Context, operands []string) error {
				dir := "."
				if len(operands) > 1 {
					dir = operands[0]
				}
				pushed, err := author.PushModule(ctx, a.Host.At(a.Dir), dir, operands[len(operands)-1])
				if err == nil {
					a.Stdout().Println(pushed)
				}
				return err
			}
		},
	}
}
