package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/manual"
	"mcpm/spec/diag"
	"mcpm/spec/remedy"
)

// flagError adds advice to an error from parsing flags. invocation is the command so far, such as "mcpm plan".
func flagError(invocation string, flags *pflag.FlagSet, err error) error {
	advice := fmt.Sprintf("Run \"%s --help\" for the flags", invocation)
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		flags.VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
		advice = diag.DidYouMean("--"+cmp.Or(unknown.GetSpecifiedShortnames(), unknown.GetSpecifiedName()), names, advice)
	}
	return remedy.With(err, "%s", advice)
}

// describe returns the command's description for package manual.
func (c Command) describe() manual.Command {
	a := &App{}
	flags := a.newFlags()
	c.SetUp(a, flags)
	return manual.Command{
		Name: c.Name, Operands: c.Operands, Summary: c.Summary, LongHelp: c.LongHelp, Example: c.Example, Flags: flags,
	}
}

// DescribeCommands returns the descriptions of all commands, in the order of the help.
func (a *App) DescribeCommands() []manual.Command {
	var all []manual.Command
	for _, group := range a.groups {
		for _, c := range group.Commands {
			described := c.describe()
			described.Section = group.Title
			all = append(all, described)
		}
	}
	return all
}

// UsageError returns an error that ends with the command's usage line.
func (c Command) UsageError(problem string) error {
	return remedy.With(errors.New(problem), "%s\nRun \"mcpm %s --help\" for an example", c.describe().Usage(), c.Name)
}
