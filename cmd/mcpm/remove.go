package main

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"mcpm/apply/author"
	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/plan/workspace"
	"mcpm/spec/stack"
)

func removeCommand() cli.Command {
	return cli.Command{
		Name: "remove", Operands: "NAME", MinOperands: 1, MaxOperands: 1,
		Summary: "remove a server or a skill from the stack",
		LongHelp: `Removes a server block from stack.hcl, along with the confine, guard, waiver and
secret blocks that only this server used. A secret block stays if it sets more
than hosts and header. The rest of the file stays as it is. The clients keep the
server until the next apply. A skill is removed in the same way.`,
		Example: "mcpm remove files\nmcpm remove skill.review",
		SetUp: func(a *cli.App, _ *pflag.FlagSet) cli.Action {
			return a.InWorkspace(func(ctx context.Context, ws *workspace.Workspace, operands []string) error {
				removed, alsoRemoved, err := author.Remove(ctx, ws, operands[0])
				if err != nil {
					return err
				}
				a.Stdout().Println(fmt.Sprintf(`Removed %s from %s. "mcpm apply" takes it out of your clients.`,
					removed, stack.FileName))
				a.Stdout().List("Also removed, as no other server used them:", alsoRemoved)
				return nil
			})
		},
	}
}
