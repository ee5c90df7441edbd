package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/apply"
	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan/change"
	"mcpm/plan/resource"
)

func lockCommand() cli.Command {
	return cli.Command{
		Name: "lock", Operands: "[--upgrade [ADDRESS...]] [--probe ADDRESS] [--target ADDRESS]", MaxOperands: -1,
		Summary: "pin every server, its whole dependency tree and its tools",
		LongHelp: `Writes stack.lock.hcl and stack.lock.d/. A pin that still fits the stack stays.
A lock with merge markers or damaged files is repaired. Once the policy accepts
the pins, each new or changed server is installed and asked for its tools, in a
strict sandbox with no network and no secret. If the scan objects to the tools'
text, the lock is still written, for review, and the exit status is 3. A server
that cannot be locked keeps its entry, the others are locked, and the exit
status is 1. A target whose tools were not captured whole is asked again.`,
		Example: `mcpm lock
mcpm lock --upgrade server.files
mcpm lock --probe server.github
mcpm lock --target server.db`,
		SetUp: setUpLock,
	}
}

func setUpLock(a *cli.App, flags *pflag.FlagSet) cli.Action {
	const everything = "all"
	var options resource.LockOptions
	flags.Func("upgrade", "upgrade all pins, or that of `ADDRESS`, within their ranges", func(value string) error {
		options.Upgrade = true
		if value == everything {
			return nil
		}
		return cli.AppendAddress(&options.Only)(value)
	})
	flags.Lookup("upgrade").NoOptDefVal = everything
	flags.Func("probe", "capture the tools of `ADDRESS` again, with its real secrets and grants",
		cli.AppendAddress(&options.Probe))
	flags.Func("target", "change only the entry of `ADDRESS`; can be repeated", cli.AppendAddress(&options.Targets))
	a.FullFlag(flags)
	a.OfflineFlag(flags)
	a.FormatFlag(flags)
	options.Vars = cli.VarFlag(flags)

	return func(ctx context.Context, operands []string) error {
		for _, operand := range operands {
			if !options.Upgrade {
				return lockCommand().UsageError("an address goes with --upgrade")
			}
			if err := cli.AppendAddress(&options.Only)(operand); err != nil {
				return err
			}
		}
		ws, err := a.Workspace()
		if err != nil {
			return err
		}
		return a.WithSession(ctx, ws, func(session *apply.Session) error {
			planned, err := session.Lock(ctx, options)
			if err != nil {
				return err
			}
			err = cli.PrintResult(a, planned.ReportWithFailures(), func(out view.Printer, _ change.Report) {
				out.Lock(planned)
			})
			a.PrintErrors(planned.Failures.Err())
			switch {
			case err != nil:
				return err
			case planned.Refused() || planned.BlocksWrite():
				return cli.ExitRefused
			case len(planned.Failures) > 0:
				return cli.ExitError
			}
			return nil
		})
	}
}
