package view

import (
	"fmt"

	"mcpm/apply/author"
	"mcpm/apply/try"
	"mcpm/spec/addr"
)

// Added prints the blocks that "mcpm add" wrote, and what the user still has to do.
func (p Printer) Added(resource addr.Address, result author.AddResult) {
	p.Println(fmt.Sprintf(`Added %s to %s. "mcpm plan" shows what applying it would change.`, resource, p.stackFile()))
	p.StackText("Written:", result.Text)
	p.List("Notes:", result.Notes)
	p.List("Give its secrets their values with:", secretCommands(result.Secrets))
	p.List("Its block can also set:", result.Optional)
}

// Tried prints the result of "mcpm try".
func (p Printer) Tried(result try.Result) {
	p.changesInFull(result.Changes)
	p.Println("Nothing was kept or changed.")
	p.Findings(result.Findings)
	p.StackText(`With the same arguments, "mcpm add" would write:`, result.Blocks)
}

func secretCommands(names []string) (commands []string) {
	for _, name := range names {
		commands = append(commands, "mcpm secret set "+name)
	}
	return commands
}
