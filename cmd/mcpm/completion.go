package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// completionScripts ask mcpm for the candidates, so that they never fall behind it. Where there are none, they
// complete files.
var completionScripts = map[string]string{
	"bash": `_mcpm() {
  local IFS=$'\n'
  COMPREPLY=($(mcpm completion --after -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _mcpm mcpm
`,
	"zsh": `#compdef mcpm
_mcpm() {
  local -a found
  found=(${(f)"$(mcpm completion --after -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _mcpm ]]; then _mcpm; else compdef _mcpm mcpm; fi
`,
	"fish": `function __mcpm
    set -l current (commandline -ct)
    mcpm completion --after -- (commandline -opc)[2..] "$current" 2>/dev/null | string match -r '.+'; or __fish_complete_path "$current"
end
complete -c mcpm -f -a '(__mcpm)'
`,
}

func completionCommand() command {
	return command{
		name: "completion", operands: "bash | zsh | fish", minOperands: 1, maxOperands: -1,
		summary: "print a script that completes commands and flags",
		about:   "Prints a script for the shell to load when it starts.",
		example: "source <(mcpm completion bash)\nmcpm completion fish >~/.config/fish/completions/mcpm.fish",
		bind: func(_ *app, flags *pflag.FlagSet) action {
			asked := flags.Bool("after", false, "")
			flags.Lookup("after").Hidden = true
			return func(_ context.Context, operands []string) error {
				switch script, known := completionScripts[operands[0]]; {
				case *asked:
					for _, word := range candidates(operands[:len(operands)-1], operands[len(operands)-1]) {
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

// candidates returns the commands and flags that can follow some words, and start with what is typed.
func candidates(before []string, typed string) []string {
	if len(before) >= 2 && before[0] == "-C" {
		before = before[2:]
	}
	var all []string
	for _, c := range commands() {
		name := strings.Fields(c.name)
		switch shared := min(len(name), len(before)); {
		case !slices.Equal(name[:shared], before[:shared]):
		case len(name) > shared:
			all = append(all, name[shared])
		case strings.HasPrefix(typed, "-") && !slices.Contains(before, "--"):
			c.flags().VisitAll(func(flag *pflag.Flag) {
				if !flag.Hidden {
					all = append(all, "--"+flag.Name)
				}
			})
		}
	}
	return slices.Compact(slices.DeleteFunc(all, func(word string) bool { return !strings.HasPrefix(word, typed) }))
}
