package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"mcpm/apply/author"
	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/spec/stack"
)

func initCommand() cli.Command {
	return cli.Command{
		Name: "init", Operands: "[NAME]", MaxOperands: 1,
		Summary: "write a first stack.hcl, with the clients that are installed",
		LongHelp: `Writes stack.hcl in the current folder, with a block for each client that is
installed, and a guard for every server. The stack is named after the folder
unless NAME is given. In a git repository, stack.local.hcl is added to .gitignore.
If the project has servers, it proposes a policy and sandboxes for them; "mcpm
import" adds them.`,
		Example: "mcpm init acme-web",
		SetUp: func(a *cli.App, _ *pflag.FlagSet) cli.Action {
			return func(ctx context.Context, operands []string) error {
				ws, err := a.Host.At(a.Dir), error(nil)
				if a.Personal {
					ws, err = a.Host.AtPersonal()
				}
				if err != nil {
					return err
				}
				result, err := author.Init(ctx, ws, strings.Join(operands, ""))
				if err != nil {
					return err
				}
				out := a.Stdout()
				out.Println(fmt.Sprintf("Wrote %s for the stack %q.", stack.FileName, result.Name))
				if len(result.Clients) == 0 {
					out.Println("Found no client. Add a client block for each that your team uses.")
				} else {
					out.Println("Found " + strings.Join(result.Clients, ", ") + ".")
				}
				if result.AddedToGitignore {
					out.Println("Added " + stack.LocalFileName + " to .gitignore.")
				}
				if result.ServerCount == 0 {
					out.Println(`Next, add a server with "mcpm add", then run "mcpm apply".`)
					return nil
				}
				out.StackText("Proposed for the servers found, and written when they are imported:", result.ProposedBlocks)
				out.Println("")
				out.Println(fmt.Sprintf(
					`Servers found in the clients: %d. Next, bring them in with "mcpm import", then run "mcpm apply".`,
					result.ServerCount))
				return nil
			}
		},
	}
}
