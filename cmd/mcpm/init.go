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
installed, and a guard for every server. The stack is named after the folder
unless NAME is given. In a git repository, stack.local.hcl is added to .gitignore.
If the project has servers, it proposes a policy and sandboxes for them; "mcpm
import" adds them.`,
		example: "mcpm init acme-web",
		bind: func(a *app, _ *pflag.FlagSet) action {
			return func(ctx context.Context, operands []string) error {
				made, err := author.Init(ctx, a.host.At(a.dir), strings.Join(operands, ""))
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
				if made.Servers == 0 {
					out.Say(`Next, add a server with "mcpm add", then run "mcpm apply".`)
					return nil
				}
				out.Source("Proposed for the servers found, and written when they are imported:", made.Proposed)
				out.Say("")
				out.Say(fmt.Sprintf(
					`Servers found in the clients: %d. Next, bring them in with "mcpm import", then run "mcpm apply".`,
					made.Servers))
				return nil
			}
		},
	}
}
