// Mcpm keeps the MCP servers of every AI client on a machine in line with a checked-in stack.hcl.
//
// This package holds flags and wiring, with one file for each command. Package view does the printing.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"mcpm/cmd/mcpm/internal/manual"

	"github.com/spf13/pflag"

	"mcpm/apply/selftest"
	"mcpm/guard/confine"
	"mcpm/spec/diag"
	"mcpm/spec/remedy"
)

// command is one subcommand, with its help text.
type command struct {
	name, operands, summary, longHelp, example string
	// A negative maxOperands means no limit.
	minOperands, maxOperands int
	// speaksMCP is true if an MCP client is on stdin and stdout. Failures are then reported through the protocol, and
	// a signal ends the process at once.
	speaksMCP bool
	// setUp declares the command's flags and returns the function that runs the command.
	setUp func(a *app, flags *pflag.FlagSet) action
}

type action func(ctx context.Context, operands []string) error

// commandGroup is one section of "mcpm --help".
type commandGroup struct {
	title    string
	commands []command
}

func commandGroups() []commandGroup {
	return []commandGroup{
		{"Start here", []command{importCommand(), addCommand(), planCommand(), applyCommand(), statusCommand()}},
		{"Change the stack", []command{
			initCommand(), searchCommand(), removeCommand(), outdatedCommand(), lockCommand(), fmtCommand(),
			validateCommand(),
		}},
		{"Change this machine", []command{
			enableCommand(), disableCommand(), secretCommand(), loginCommand(), logoutCommand(), rollbackCommand(),
			destroyCommand(), gcCommand(),
		}},
		{"Look inside", []command{
			callCommand(), tryCommand(), logsCommand(), doctorCommand(), showCommand(), whyCommand(), reportCommand(),
		}},
		{"Work with the guard", []command{
			guardEventsCommand(), guardAcceptCommand(), guardPauseCommand(), guardRulesCommand(), guardInspectCommand(),
		}},
		{"Audit and share", []command{
			verifyCommand(), inventoryCommand(), allowListCommand(), sbomCommand(), fleetCommand(), modulePushCommand(),
			storePackCommand(), storeUnpackCommand(),
		}},
		{"For clients to run", []command{runCommand(), guardRunCommand(), hookCommand(), serveCommand()}},
		{"About mcpm", []command{completionCommand(), manCommand(), versionCommand()}},
	}
}

func commands() (all []command) {
	for _, group := range commandGroups() {
		all = append(all, group.commands...)
	}
	return all
}

func main() {
	// Each of these takes over and exits if mcpm started this process as its helper.
	confine.Main()
	selftest.Main()
	// Most runs take milliseconds and use a few megabytes, so frequent garbage collection only wastes time.
	debug.SetGCPercent(400)
	a := &app{format: textFormat}
	os.Exit(a.reportError(a.dispatch(os.Args[1:])))
}

func (a *app) dispatch(args []string) error {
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
		fmt.Print(manual.Overview(describeCommands()))
		return nil
	}
	var names, subcommands []string
	for _, c := range commands() {
		words := strings.Fields(c.name)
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
		fmt.Print(manual.GroupHelp(describeCommands(), args[0]))
		return nil
	}
	return remedy.With(fmt.Errorf("mcpm %s has no command %q", args[0], args[1]),
		"%s", diag.DidYouMean(args[1], subcommands, "Use one of: "+strings.Join(subcommands, ", ")))
}

func (a *app) execute(c command, args []string) error {
	flags := a.newFlags()
	run := c.setUp(a, flags)
	if err := flags.Parse(args); err != nil {
		return flagError("mcpm "+c.name, flags, err)
	}
	if a.help {
		fmt.Print(c.describe().Help())
		return nil
	}
	if count := flags.NArg(); count < c.minOperands || count > c.maxOperands && c.maxOperands >= 0 {
		return c.usageError("wrong number of arguments")
	}
	work := func(ctx context.Context) error {
		if err := a.locate(); err != nil {
			return err
		}
		return run(ctx, flags.Args())
	}
	if c.speaksMCP {
		return a.reportToClient(work(context.Background()))
	}
	return runInterruptible(work)
}

func runInterruptible(work func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal cancels ctx, which lets a transaction roll back. Calling stop then restores the default
	// handling, so a second signal ends the process.
	context.AfterFunc(ctx, stop)
	err := work(ctx)
	if _, quiet := errors.AsType[exitStatus](err); err != nil && !quiet && ctx.Err() != nil {
		return remedy.With(errors.New("interrupted"), "\"mcpm plan\" shows the current state")
	}
	return err
}
