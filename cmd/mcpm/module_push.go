package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/apply/author"
)

func modulePushCommand() command {
	return command{
		name: "module push", operands: "[FOLDER] oci:REGISTRY/NAME:TAG", minOperands: 1, maxOperands: 2,
		summary: "publish a module to an OCI registry",
		longHelp: `Checks the module.hcl in FOLDER, or in this folder, pushes it with what "docker
login" has stored, and prints its address by digest, which is what cosign signs.
A tag such as 1.2.0 that holds something else already is not replaced.`,
		example: "mcpm module push ./org oci:registry.example.com/acme/mcp:1.2.0",
		setUp: func(a *app, _ *pflag.FlagSet) action {
			return func(ctx context.Context, operands []string) error {
				dir := "."
				if len(operands) > 1 {
					dir = operands[0]
				}
				pushed, err := author.PushModule(ctx, a.host.At(a.dir), dir, operands[len(operands)-1])
				if err == nil {
					a.stdout().Println(pushed)
				}
				return err
			}
		},
	}
}
