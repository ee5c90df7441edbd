package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"mcpm/apply/author"
	"mcpm/plan"
	"mcpm/spec/addr"
	"mcpm/spec/stack"
)

func removeCommand() command {
	return command{
		name: "remove", operands: "NAME", minOperands: 1, maxOperands: 1,
		summary: "remove a server from the stack",
		about: `Removes a server block from stack.hcl and leaves the rest of the file as it is.
The clients keep the server until the next apply.`,
		example: "mcpm remove files",
		bind: func(a *app, _ *pflag.FlagSet) action {
			return a.inWorkspace(func(_ context.Context, workspace *plan.Workspace, operands []string) error {
				name := strings.TrimPrefix(operands[0], "server.")
				if err := author.Remove(workspace, name); err != nil {
					return err
				}
				a.stdout().Say(fmt.Sprintf(`Removed %s from %s. "mcpm apply" takes it out of your clients.`, addr.Server(name),
					stack.FileName))
				return nil
			})
		},
	}
}
