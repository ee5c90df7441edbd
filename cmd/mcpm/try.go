package main

import (
	"context"
	"os"

	"github.com/spf13/pflag"

	"mcpm/apply/try"
	"mcpm/cmd/mcpm/internal/terminal"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/spec/credential"
	"mcpm/spec/sorted"
)

func tryCommand() command {
	return command{
		name: "try", operands: "SOURCE[@VERSION] | URL [-- ARG...]", minOperands: 1, maxOperands: -1,
		summary: "show a server's trust and tools, and change nothing",
		longHelp: `Installs the server into a temporary folder, asks it for its tools in a strict
sandbox, and deletes the folder. It needs no stack. The server gets no network
and no secret, unless you pass --network or --secret. The value of a --secret is
that variable's in your environment, or else mcpm asks for it. The output ends
with the blocks that "mcpm add" would write.`,
		example: "mcpm try npm:@modelcontextprotocol/server-memory\n" +
			"mcpm try npm:acme-issues-mcp --secret ACME_TOKEN --network api.example.com",
		setUp: setUpTry,
	}
}

func setUpTry(a *app, flags *pflag.FlagSet) action {
	options := serverFlags(flags)
	a.formatFlag(flags)
	return func(ctx context.Context, _ []string) (err error) {
		if err := a.readServer(ctx, options, flags); err != nil {
			return tryCommand().usageError(err.Error())
		}
		secrets := map[string]string{}
		for _, variable := range sorted.Keys(options.Server.SecretEnv) {
			name := options.Server.SecretEnv[variable]
			secrets[name] = os.Getenv(variable)
			if secrets[name] == "" {
				secrets[name], err = terminal.ReadSecret(ctx, "Value of "+credential.Hide("", variable)+" (not shown): ")
			}
			if err != nil {
				return err
			}
		}
		result, err := try.Run(ctx, a.host, *options, secrets)
		if err == nil {
			err = printResult(a, result, view.Printer.Tried)
		}
		switch {
		case err != nil, result.Listed && !result.Refused():
			return err
		case result.Refused():
			return exitRefused
		}
		return exitError
	}
}
