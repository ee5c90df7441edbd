package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"mcpm/spec/diag"
	"mcpm/spec/remedy"
)

const purpose = "keeps the MCP servers of your AI clients as stack.hcl says they should be"

func overview() string {
	var text strings.Builder
	text.WriteString("mcpm " + purpose + ".\n\n")
	text.WriteString("Usage: mcpm [-C DIR] COMMAND\n\nCommands:\n")
	text.WriteString(summaries(""))
	text.WriteString(`
The stack is the nearest stack.hcl at or above DIR, or the current folder.
"mcpm COMMAND --help" explains a command.

Example:
  mcpm init
  mcpm add files npm:@modelcontextprotocol/server-filesystem -- '${path.root}'
  mcpm apply
`)
	return text.String()
}

func familyHelp(name string) string {
	return fmt.Sprintf("Usage: mcpm %s COMMAND\n\nCommands:\n%s\n\"mcpm %[1]s COMMAND --help\" explains one.\n", name,
		summaries(name+" "))
}

func summaries(prefix string) string {
	var text strings.Builder
	for _, c := range commands() {
		if strings.HasPrefix(c.name, prefix) {
			fmt.Fprintf(&text, "  %-14s %s\n", c.name, c.summary)
		}
	}
	return text.String()
}

func (c command) usage() string {
	return strings.TrimSpace(fmt.Sprintf("Usage: mcpm %s %s", c.name, c.operands))
}

func (c command) helpText(flags *pflag.FlagSet) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\n%s\n", c.usage(), c.about)
	heading := "\nFlags:\n"
	describeFlags(flags, func(spelling, usage string) {
		fmt.Fprintf(&text, "%s  %-21s %s\n", heading, spelling, usage)
		heading = ""
	})
	fmt.Fprintf(&text, "\nExample:\n  %s\n", strings.ReplaceAll(c.example, "\n", "\n  "))
	return text.String()
}

// flags returns the command's flags, to be described and not to be run.
func (c command) flags() *pflag.FlagSet {
	a := &app{}
	flags := a.newFlags()
	c.bind(a, flags)
	return flags
}

func describeFlags(flags *pflag.FlagSet, describe func(spelling, usage string)) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		operand, usage := pflag.UnquoteUsage(flag)
		if flag.NoOptDefVal != "" && operand != "" {
			operand = "[" + operand + "]"
		}
		describe(strings.TrimSpace("--"+flag.Name+" "+operand), usage)
	})
}

func (c command) usageError(problem string) error {
	return remedy.With(remedy.With(fmt.Errorf("%s", problem), "%s", c.usage()),
		"Run \"mcpm %s --help\" for an example", c.name)
}

func flagError(invocation string, flags *pflag.FlagSet, err error) error {
	advice := fmt.Sprintf("Run \"%s --help\" for the flags", invocation)
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		flags.VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
		advice = diag.DidYouMean("--"+cmp.Or(unknown.GetSpecifiedShortnames(), unknown.GetSpecifiedName()), names, advice)
	}
	return remedy.With(err, "%s", advice)
}
