package main

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/manual"
)

func completionCommand() cli.Command {
	return cli.Command{
		Name: "completion", Operands: "bash | zsh | fish", MinOperands: 1, MaxOperands: -1,
		Summary:  "print a script that completes commands and flags",
		LongHelp: "Prints a script for the shell to load when it starts.",
		Example:  "source <(mcpm completion bash)\nmcpm completion fish >~/.config/fish/completions/mcpm.fish",
		SetUp: func(a *cli.App, flags *pflag.FlagSet) cli.Action {
			// The completion scripts pass this flag, followed by the words that the user has typed.
			wantsCandidates := flags.Bool("after", false, "print the candidates that complete the last operand")
			flags.Lookup("after").Hidden = true
			return func(_ context.Context, operands []string) error {
				switch script, known := manual.CompletionScripts[operands[0]]; {
				case *wantsCandidates:
					last := len(operands) - 1
					for _, word := range manual.Candidates(a.DescribeCommands(), operands[:last], operands[last]) {
						fmt.Println(word)
					}
				case known && len(operands) == 1:
					fmt.Print(script)
				default:
					return completionCommand().UsageError("name one of the three shells")
				}
				return nil
			}
		},
	}
}
