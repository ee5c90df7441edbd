//go:build real && linux

package real

import (
	"testing"

	"mcpm/testscripts/scratch"
)

func TestRealShellsComplete(t *testing.T) {
	m := scratch.New(t, bin)
	// zsh completes only at a prompt, so its script replaces the builtins compdef and compadd.
	for name, script := range map[string]string{
		"bash": `source <(mcpm completion bash); COMP_WORDS=(mcpm guard ""); COMP_CWORD=2; _mcpm; echo "${COMPREPLY[0]}"
			COMP_WORDS=(mcpm plan --b); COMP_CWORD=2; _mcpm; echo "${COMPREPLY[@]}"`,
		"zsh": `compdef() {}; compadd() { print -r -- $found[1] }; source <(mcpm completion zsh)
			words=(mcpm guard ""); CURRENT=3; _mcpm; words=(mcpm plan --b); _mcpm`,
		"fish": `mcpm completion fish | source; complete -C "mcpm guard " | string match events
			complete -C "mcpm plan --b"`,
	} {
		m.Write("script", script)
		if output, _ := shell(m, name+" ~/script").Output(); string(output) != "events\n--base\n" {
			t.Errorf("%s offers %q", name, output)
		}
	}
}
