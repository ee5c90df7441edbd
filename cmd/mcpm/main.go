// Mcpm keeps the MCP servers of every AI client on a machine as a checked-in
// stack.hcl says they should be.
//
// This package holds flags, wiring and printing, one file a command.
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

	"mcpm/guard/confine"
	"mcpm/spec/diag"
	"mcpm/spec/remedy"
)

// command is one subcommand; its fields are its help.
type command struct {
	name, operands, summary, about, example string
	// A negative maxOperands is no limit.
	minOperands, maxOperands int
	// serves says that a client is at the other end: it is told of any failure, and its signals end the process at once.
	serves bool
	// bind declares the command's flags and returns what it does.
	bind func(a *app, flags *pflag.FlagSet) action
}

type action func(ctx context.Context, operands []string) error

func commands() []command {
	return []command{
		initCommand(), addCommand(), removeCommand(), importCommand(), fmtCommand(), validateCommand(), searchCommand(),
		lockCommand(), planCommand(), applyCommand(), rollbackCommand(), destroyCommand(),
		showCommand(), statusCommand(), verifyCommand(), whyCommand(), sbomCommand(), inventoryCommand(), doctorCommand(),
		modulePushCommand(), storePackCommand(), storeUnpackCommand(), gcCommand(),
		secretCommand(), loginCommand(), logoutCommand(), runCommand(),
		guardRunCommand(), guardInspectCommand(), guardRulesCommand(), guardEventsCommand(), guardAcceptCommand(),
		guardPauseCommand(),
		reportCommand(), hookCommand(), serveCommand(), fleetCommand(), completionCommand(), manCommand(), versionCommand(),
	}
}

func main() {
	confine.Main()
	// Most runs last some milliseconds and hold a few megabytes, which are not worth collecting as often.
	debug.SetGCPercent(400)
	a := &app{format: textFormat}
	os.Exit(a.report(a.dispatch(os.Args[1:])))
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
	var names, family []string
	for _, c := range commands() {
		words := strings.Fields(c.name)
		if len(args) >= len(words) && slices.Equal(args[:len(words)], words) {
			return a.execute(c, args[len(words):])
		}
		names = append(names, words[0])
		if words[0] == args[0] {
			family = append(family, words[1])
		}
	}
	switch {
	case family == nil:
		return remedy.With(fmt.Errorf("mcpm has no command %q", args[0]),
			"%s", diag.DidYouMean(args[0], names, `Run "mcpm --help" for the list`))
	case len(args) == 1 || args[1] == "--help" || args[1] == "-h":
		fmt.Print(manual.GroupHelp(describeCommands(), args[0]))
		return nil
	}
	return remedy.With(fmt.Errorf("mcpm %s has no command %q", args[0], args[1]),
		"%s", diag.DidYouMean(args[1], family, "Use one of: "+strings.Join(family, ", ")))
}

func (a *app) execute(c command, args []string) error {
	flags := a.newFlags()
	act := c.bind(a, flags)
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
		return act(ctx, flags.Args())
	}
	if c.serves {
		return a.tellClient(work(context.Background()))
	}
	return interruptibly(work)
}

func interruptibly(work func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal lets a transaction undo itself; a second ends the process.
	context.AfterFunc(ctx, stop)
	err := work(ctx)
	if _, quiet := errors.AsType[exitStatus](err); err != nil && !quiet && ctx.Err() != nil {
		return remedy.With(errors.New("interrupted"), "\"mcpm plan\" shows how things stand")
	}
	return err
}
