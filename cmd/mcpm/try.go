package main

import (
	"context"
	"os"

	"github.com/spf13/pflag"

	"mcpm/apply/try"
	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/terminal"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/spec/credential"
	"mcpm/spec/sorted"
)

func tryCommand() cli.Command {
	return cli.Command{
		Name: "try", Operands: "SOURCE[@VERSION] | URL [-- ARG...]", MinOperands: 1, MaxOperands: -1,
		Summary: "show a server's trust and tools, and change nothing",
		LongHelp: `Installs the server into a temporary folder, asks it for its tools in a strict
sandbox, and deletes the folder. It needs no stack. The server gets no network
and no secret, unless you pass --network or --secret. The value of a --secret is
that variable's in your environment, or else mcpm asks for it. The output ends
with the blocks that "mcpm add" would write.`,
		Example: "mcpm try npm:@modelcontextprotocol/server-memory\n" +
			"mcpm try npm:acme-issues-mcp --secret ACME_TOKEN --network api.example.com",
		SetUp: setUpTry,
	}
}

func setUpTry(a *cli.App, flags *pflag.FlagSet) cli.Action {
	options := serverFlags(flags)
	a.FormatFlag(flags)
	return func(ctx context.Context, _ []string) (err error) {
		if err := readServer(ctx, a, options, flags); err != nil {
			return tryCommand().UsageError(err.Error())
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
		result, err := try.Run(ctx, a.Host, *options, secrets)
		if err == nil {
			err = cli.PrintResult(a, result, view.Printer.Tried)
		}
		switch {
		case err != nil, result.Listed && !result.Refused():
			return err
		case result.Refused():
			return cli.ExitRefused
		}
		return cli.ExitError
	}
}
