// Package manual turns the description of mcpm's commands into help texts, manual pages and shell completion.
package manual

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"
)

// Command describes one command.
type Command struct {
	Name, Operands, Summary, LongHelp, Example string
	Flags                                      *pflag.FlagSet
	// Section is the title under which the overview lists the command.
	Section string
}

const purpose = "keeps the MCP servers of your AI clients as stack.hcl says they should be"

// Overview returns the text of "mcpm --help".
func Overview(all []Command) string {
	var text strings.Builder
	text.WriteString("mcpm " + purpose + ".\n\n")
	text.WriteString("Usage: mcpm [-g | -C DIR] COMMAND\n")
	for i, c := range all {
		if i == 0 || all[i-1].Section != c.Section {
			text.WriteString("\n" + c.Section + ":\n")
		}
		text.WriteString(summaries(all[i:i+1], ""))
	}
	text.WriteString(`
The stack is the nearest stack.hcl at or above DIR, or the current folder. With -g,
it is your personal stack, whose servers follow you into every project.
"mcpm COMMAND --help" explains a command.

Example:
  mcpm init
  mcpm add files npm:@modelcontextprotocol/server-filesystem -- '${path.root}'
  mcpm apply
`)
	return text.String()
}

// GroupHelp returns the help for a group of subcommands, such as "guard".
func GroupHelp(all []Command, name string) string {
	return fmt.Sprintf("Usage: mcpm %s COMMAND\n\nCommands:\n%s\n\"mcpm %[1]s COMMAND --help\" explains one.\n", name,
		summaries(all, name+" "))
}

// summaries returns a line with the name and summary of each command whose name starts with prefix.
func summaries(all []Command, prefix string) string {
	var text strings.Builder
	for _, c := range all {
		if strings.HasPrefix(c.Name, prefix) {
			fmt.Fprintf(&text, "  %-14s %s\n", c.Name, c.Summary)
		}
	}
	return text.String()
}

// Usage returns the line that shows the command's operands.
func (c Command) Usage() string {
	return strings.TrimSpace(fmt.Sprintf("Usage: mcpm %s %s", c.Name, c.Operands))
}

// Help returns the text of "mcpm COMMAND --help".
func (c Command) Help() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\n%s\n", c.Usage(), c.LongHelp)
	heading := "\nFlags:\n"
	describeFlags(c.Flags, func(flagText, usage string) {
		fmt.Fprintf(&text, "%s  %-21s %s\n", heading, flagText, usage)
		heading = ""
	})
	fmt.Fprintf(&text, "\nExample:\n  %s\n", strings.ReplaceAll(c.Example, "\n", "\n  "))
	return text.String()
}

// describeFlags calls describe for each flag that is not hidden, with a text such as "--out FILE".
func describeFlags(flags *pflag.FlagSet, describe func(flagText, usage string)) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		operand, usage := pflag.UnquoteUsage(flag)
		if isOptional := flag.NoOptDefVal != ""; isOptional && operand != "" {
			operand = "[" + operand + "]"
		}
		describe(strings.TrimSpace("--"+flag.Name+" "+operand), usage)
	})
}
