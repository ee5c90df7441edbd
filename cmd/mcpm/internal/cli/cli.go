// Package cli has what all commands share: it picks the command, parses the global flags, finds the workspace, asks the
// user, and turns an error into an exit status.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/manual"
	"mcpm/cmd/mcpm/internal/terminal"
	"mcpm/guard/mcp"
	"mcpm/spec/diag"
	"mcpm/spec/printable"
	"mcpm/spec/remedy"
)

// Command is one subcommand, with its help text.
type Command struct {
	// Name has two words for a subcommand, as in "guard run". Operands is the rest of the usage line.
	Name, Operands, Summary, LongHelp, Example string
	// A negative MaxOperands means no limit.
	MinOperands, MaxOperands int
	// SpeaksMCP is true if an MCP client is on stdin and stdout. Failures are then reported through the protocol, and
	// a signal ends the process at once.
	SpeaksMCP bool
	// SetUp declares the command's flags and returns the function that runs the command.
	SetUp func(a *App, flags *pflag.FlagSet) Action
}

// Action runs a command with the words that are left after its flags.
type Action func(ctx context.Context, operands []string) error

// Group is one section of "mcpm --help".
type Group struct {
	Title    string
	Commands []Command
}

// Run runs the command that args name, and returns the exit status. version gives mcpm's own version.
func Run(version func() string, groups []Group, args []string) int {
	a := &App{Format: TextFormat, version: version, groups: groups}
	return a.ReportError(a.dispatch(args))
}

func (a *App) commands() (all []Command) {
	for _, group := range a.groups {
		all = append(all, group.Commands...)
	}
	return all
}

// dispatch reads the global flags, and runs the command that follows them or prints help.
func (a *App) dispatch(args []string) error {
	global := a.newFlags()
	global.SetInterspersed(false)
	wantsVersion := global.Bool("version", false, "")
	switch err := global.Parse(args); {
	case err != nil:
		return flagError("mcpm", global, err)
	case *wantsVersion:
		args = []string{"version"}
	default:
		args = global.Args()
	}
	if len(args) > 0 && args[0] == "help" {
		args, a.help = args[1:], true
	}
	if len(args) == 0 {
		fmt.Print(manual.Overview(a.DescribeCommands()))
		return nil
	}
	var names, subcommands []string
	for _, c := range a.commands() {
		words := strings.Fields(c.Name)
		if len(args) >= len(words) && slices.Equal(args[:len(words)], words) {
			return a.execute(c, args[len(words):])
		}
		names = append(names, words[0])
		if words[0] == args[0] {
			subcommands = append(subcommands, words[1])
		}
	}
	switch {
	case subcommands == nil:
		return remedy.With(fmt.Errorf("mcpm has no command %q", args[0]),
			"%s", diag.DidYouMean(args[0], names, `Run "mcpm --help" for the list`))
	case len(args) == 1 || args[1] == "--help" || args[1] == "-h":
		fmt.Print(manual.GroupHelp(a.DescribeCommands(), args[0]))
		return nil
	}
	return remedy.With(fmt.Errorf("mcpm %s has no command %q", args[0], args[1]),
		"%s", diag.DidYouMean(args[1], subcommands, "Use one of: "+strings.Join(subcommands, ", ")))
}

// execute parses one command's flags and operands, and runs it.
func (a *App) execute(c Command, args []string) error {
	flags := a.newFlags()
	run := c.SetUp(a, flags)
	if err := flags.Parse(args); err != nil {
		return flagError("mcpm "+c.Name, flags, err)
	}
	if a.help {
		fmt.Print(c.describe().Help())
		return nil
	}
	if count := flags.NArg(); count < c.MinOperands || count > c.MaxOperands && c.MaxOperands >= 0 {
		return c.UsageError("wrong number of arguments")
	}
	work := func(ctx context.Context) error {
		if err := a.locate(); err != nil {
			return err
		}
		return run(ctx, flags.Args())
	}
	if c.SpeaksMCP {
		return a.reportToClient(work(context.Background()))
	}
	return runInterruptible(work)
}

// runInterruptible calls work with a context that Ctrl-C or SIGTERM cancels.
func runInterruptible(work func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal cancels ctx, which lets a transaction roll back. Calling stop then restores the default
	// handling, so a second signal ends the process.
	context.AfterFunc(ctx, stop)
	err := work(ctx)
	if _, isExitStatus := errors.AsType[ExitStatus](err); err != nil && !isExitStatus && ctx.Err() != nil {
		return remedy.With(errors.New("interrupted"), "\"mcpm plan\" shows the current state")
	}
	return err
}

// reportToClient reports a failure to start as an MCP error, because the user sees the client and not mcpm's stderr.
func (a *App) reportToClient(err error) error {
	if _, exited := errors.AsType[ExitStatus](err); err == nil || exited || terminal.IsTerminal(os.Stdin) {
		return err
	}
	a.Stderr().Error(err.Error())
	message := "mcpm: " + printable.Line(strings.ReplaceAll(err.Error(), "\n", ". "))
	return errors.Join(mcp.RefuseAll(os.Stdin, os.Stdout, message), ExitError)
}
