package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/serve"
)

func serveCommand() cli.Command {
	return cli.Command{
		Name: "serve", SpeaksMCP: true,
		Summary: "be a read-only MCP server, for an agent that proposes changes",
		LongHelp: `Offers the tools search, why, plan and status on stdin and stdout. An agent can edit
stack.hcl and see the plan; no tool applies it. The text of other servers' tools
is left out of the answers, since a model would read it. Keep it out of confine
blocks: a sandbox hides mcpm's home, so nothing would seem to be applied.`,
		Example: "mcpm serve\nmcpm add stack -- mcpm serve",
		SetUp: func(a *cli.App, flags *pflag.FlagSet) cli.Action {
			a.OfflineFlag(flags)
			return func(ctx context.Context, _ []string) error {
				if a.Personal {
					ws, err := a.Workspace()
					if err != nil {
						return err
					}
					a.Dir = ws.Root()
				}
				return serve.Server{Host: a.Host, Dir: a.Dir}.Run(ctx)
			}
		},
	}
}
