package main

import (
	"cmp"
	"errors"
	"fmt"

	"mcpm/cmd/mcpm/internal/manual"

	"github.com/spf13/pflag"

	"mcpm/spec/diag"
	"mcpm/spec/remedy"
)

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
func (c command) describe() manual.Command {
	a := &app{}
	flags := a.newFlags()
	c.setUp(a, flags)
	return manual.Command{
		Name: c.name, Operands: c.operands, Summary: c.summary, LongHelp: c.longHelp, Example: c.example, Flags: flags,
	}
}

func describeCommands() []manual.Command {
	var all []manual.Command
	for _, group := range commandGroups() {
		for _, c := range group.commands {
			described := c.describe()
			described.Section = group.title
			all = append(all, described)
		}
	}
	return all
}

func (c command) usageError(problem string) error {
	return remedy.With(errors.New(problem), "%s\nRun \"mcpm %s --help\" for an example", c.describe().Usage(), c.name)
}
