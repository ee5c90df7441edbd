package manual

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// CompletionScripts holds a script for each shell. The scripts ask mcpm for the candidates, so they never become
// outdated. Where there is no candidate, they complete file names.
var CompletionScripts = map[string]string{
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
    mcpm completion --after -- (commandline -opc)[2..] "$current" 2>/dev/null |
        string match -r '.+'; or __fish_complete_path "$current"
end
complete -c mcpm -f -a '(__mcpm)'
`,
}

// Candidates returns the commands and flags that can complete a partly typed word. before holds the earlier words
// of the command line.
func Candidates(commands []Command, before []string, typed string) []string {
	if len(before) >= 2 && before[0] == "-C" {
		before = before[2:]
	}
	var all []string
	for _, c := range commands {
		name := strings.Fields(c.Name)
		switch common := min(len(name), len(before)); {
		case !slices.Equal(name[:common], before[:common]):
		case len(name) > common:
			all = append(all, name[common])
		case strings.HasPrefix(typed, "-") && !slices.Contains(before, "--"):
			c.Flags.VisitAll(func(flag *pflag.Flag) {
				if !flag.Hidden {
					all = append(all, "--"+flag.Name)
				}
			})
		}
	}
	return slices.Compact(slices.DeleteFunc(all, func(word string) bool { return !strings.HasPrefix(word, typed) }))
}
