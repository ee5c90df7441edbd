package main

import (
	"context"
	"fmt"

	"mcpm/plan/workspace"

	"github.com/spf13/pflag"

	"mcpm/apply/author"
	"mcpm/spec/stack"
)

func removeCommand() command {
	return command{
		name: "remove", operands: "NAME", minOperands: 1, maxOperands: 1,
		summary: "remove a server or a skill from the stack",
		longHelp: `Removes a server block from stack.hcl, along with the confine, guard, waiver and
secret blocks that only this server used. A secret block stays if it sets more
than hosts and header. The rest of the file stays as it is. The clients keep the
server until the next apply. A skill is removed in the same way.`,
		example: "mcpm remove files\nmcpm remove skill.review",
		setUp: func(a *app, _ *pflag.FlagSet) action {
			return a.inWorkspace(func(ctx context.Context, ws *workspace.Workspace, operands []string) error {
				removed, alsoRemoved, err := author.Remove(ctx, ws, operands[0])
				if err != nil {
					return err
				}
				a.stdout().Println(fmt.Sprintf(`Removed %s from %s. "mcpm apply" takes it out of your clients.`,
					removed, stack.FileName))
				a.stdout().List("Also removed, as no other server used them:", alsoRemoved)
				return nil
			})
		},
	}
}
