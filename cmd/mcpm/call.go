package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/apply"
	"mcpm/cmd/mcpm/internal/view"
)

func callCommand() command {
	return command{
		name: "call", operands: "[STACK/]SERVER [TOOL [JSON]]", minOperands: 1, maxOperands: 3,
		summary: "list a server's tools, or call one",
		longHelp: `Uses the applied server as a client does, through its guard and in its sandbox.
JSON is an object with the tool's arguments. It exits 1 if the tool reports an
error, or if the guard refuses the call.`,
		example: "mcpm call files\nmcpm call files read_text_file '{\"path\": \"README.md\"}'",
		setUp: func(a *app, flags *pflag.FlagSet) action {
			a.formatFlag(flags)
			return a.onServer(a.call)
		},
	}
}

func (a *app) call(ctx context.Context, target string, operands []string) error {
	caller := apply.Caller{Executable: a.host.Executable, Target: target}
	if len(operands) == 0 {
		list, err := caller.ListTools(ctx)
		if err != nil {
			return err
		}
		return printResult(a, list, view.Printer.ToolList)
	}
	arguments := "{}"
	if len(operands) == 2 {
		arguments = operands[1]
	}
	result, err := caller.CallTool(ctx, operands[0], arguments)
	if err != nil {
		return err
	}
	if err := printResult(a, result, view.Printer.ToolResult); err != nil || !result.IsError() {
		return err
	}
	return exitError
}
