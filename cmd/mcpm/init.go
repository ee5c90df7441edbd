package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"mcpm/apply/author"
	"mcpm/spec/stack"
)

func initCommand() command {
	return command{
		name: "init", operands: "[NAME]", maxOperands: 1,
		summary: "write a first stack.hcl, with the clients that are installed",
		about: `Writes stack.hcl in the current folder, with a block for each client that is
installed. The stack is named after the folder unless NAME is given. In a git
repository, stack.local.hcl is added to .gitignore.`,
		example: "mcpm init acme-web",
		bind: func(a *app, _ *pflag.FlagSet) action {
			return func(_ context.Context, operands []string) error {
				made, err := author.Init(a.host.At(a.dir), strings.Join(operands, ""))
				if err != nil {
					return err
				}
				out := a.stdout()
				out.Say(fmt.Sprintf("Wrote %s for the stack %q.", stack.FileName, made.Name))
				if len(made.Clients) == 0 {
					out.Say("Found no client. Add a client block for each that your team uses.")
				} else {
					out.Say("Found " + strings.Join(made.Clients, ", ") + ".")
				}
				if made.Ignored {
					out.Say("Added " + stack.LocalFileName + " to .gitignore.")
				}
				out.Say(`Next, add a server with "mcpm add", then run "mcpm apply".`)
				return nil
			}
		},
	}
}
