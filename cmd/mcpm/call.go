package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/apply"
	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/view"
)

func callCommand() cli.Command {
	return cli.Command{
		Name: "call", Operands: "[STACK/]SERVER [TOOL [JSON]]", MinOperands: 1, MaxOperands: 3,
		Summary: "list a server's tools, or call one",
		LongHelp: `Uses the applied server as a client does, through its guard and in its sandbox.
JSON is an object with the tool's arguments. It exits 1 if the tool reports an
error, or if the guard refuses the call.`,
		Example: "mcpm call files\nmcpm call files read_text_file '{\"path\": \"README.md\"}'",
		SetUp: func(a *cli.App, flags *pflag.FlagSet) cli.Action {
			a.FormatFlag(flags)
			return a.OnServer(func(ctx context.Context, target string, operands []string) error {
				return callServer(ctx, a, target, operands)
			})
		},
	}
}

// callServer lists the server's tools if there are no operands. Otherwise the operands are a tool and its arguments.
func callServer(ctx context.Context, a *cli.App, target string, operands []string) error {
	caller := apply.Caller{Executable: a.Host.Executable, Target: target}
	if len(operands) == 0 {
		list, err := caller.ListTools(ctx)
		if err != nil {
			return err
		}
		return cli.PrintResult(a, list, view.Printer.ToolList)
	}
	arguments := "{}"
	if len(operands) == 2 {
		arguments = operands[1]
	}
	result, err := caller.CallTool(ctx, operands[0], arguments)
	if err != nil {
		return err
	}
	if err := cli.PrintResult(a, result, view.Printer.ToolResult); err != nil || !result.IsError() {
		return err
	}
	return cli.ExitError
}
