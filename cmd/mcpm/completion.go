package main

import (
	"context"
	"fmt"

	"mcpm/cmd/mcpm/internal/manual"

	"github.com/spf13/pflag"
)

func completionCommand() command {
	return command{
		name: "completion", operands: "bash | zsh | fish", minOperands: 1, maxOperands: -1,
		summary:  "print a script that completes commands and flags",
		longHelp: "Prints a script for the shell to load when it starts.",
		example:  "source <(mcpm completion bash)\nmcpm completion fish >~/.config/fish/completions/mcpm.fish",
		setUp: func(_ *app, flags *pflag.FlagSet) action {
			wantsCandidates := flags.Bool("after", false, "print the candidates that complete the last operand")
			flags.Lookup("after").Hidden = true
			return func(_ context.Context, operands []string) error {
				switch script, known := manual.CompletionScripts[operands[0]]; {
				case *wantsCandidates:
					last := len(operands) - 1
					for _, word := range manual.Candidates(describeCommands(), operands[:last], operands[last]) {
						fmt.Println(word)
					}
				case known && len(operands) == 1:
					fmt.Print(script)
				default:
					return completionCommand().usageError("name one of the three shells")
				}
				return nil
			}
		},
	}
}
