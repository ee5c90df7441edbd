package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/serve"
)

func serveCommand() command {
	return command{
		name: "serve", speaksMCP: true,
		summary: "be a read-only MCP server, for an agent that proposes changes",
		longHelp: `Offers the tools search, why, plan and status on stdin and stdout. An agent can edit
stack.hcl and see the plan; no tool applies it. The text of other servers' tools
is left out of the answers, since a model would read it. Keep it out of confine
blocks: a sandbox hides mcpm's home, so nothing would seem to be applied.`,
		example: "mcpm serve\nmcpm add stack -- mcpm serve",
		setUp: func(a *app, flags *pflag.FlagSet) action {
			a.offlineFlag(flags)
			return func(ctx context.Context, _ []string) error {
				if a.personal {
					ws, err := a.workspace()
					if err != nil {
						return err
					}
					a.dir = ws.Root()
				}
				return serve.Server{Host: a.host, Dir: a.dir}.Run(ctx)
			}
		},
	}
}
