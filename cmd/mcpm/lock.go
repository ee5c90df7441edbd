package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan"
	"mcpm/spec/lock"
)

func lockCommand() command {
	return command{
		name: "lock", operands: "[--upgrade [ADDRESS...]] [--probe ADDRESS]", maxOperands: -1,
		summary: "pin every server, its whole dependency tree and its tools",
		about: `Writes stack.lock.hcl and stack.lock.d/. A pin that still fits the stack stays.
A lock with merge markers or damaged files is repaired. Once the policy accepts
the pins, each new or changed server is installed and asked for its tools, in a
strict sandbox with no network and no secret. If the scan objects to what it
says, the lock is still written, for review, and the exit status is 3.`,
		example: "mcpm lock\nmcpm lock --upgrade server.files\nmcpm lock --probe server.github",
		bind:    bindLock,
	}
}

func bindLock(a *app, flags *pflag.FlagSet) action {
	const everything = "all"
	var options plan.LockOptions
	flags.Func("upgrade", "move all pins, or that of `ADDRESS`, to the newest that fit", func(value string) error {
		options.Upgrade = true
		if value == everything {
			return nil
		}
		return appendAddress(&options.Only)(value)
	})
	flags.Lookup("upgrade").NoOptDefVal = everything
	flags.Func("probe", "capture the tools of `ADDRESS` again, with its real secrets and grants",
		appendAddress(&options.Probe))
	a.offlineFlag(flags)
	a.formatFlag(flags)
	options.Vars = varFlag(flags)

	return func(ctx context.Context, operands []string) error {
		for _, operand := range operands {
			if !options.Upgrade {
				return lockCommand().usageError("an address goes with --upgrade")
			}
			if err := appendAddress(&options.Only)(operand); err != nil {
				return err
			}
		}
		return a.inTurn(ctx, func(t turn) error {
			relock, err := t.Lock(ctx, options)
			if err != nil {
				return err
			}
			err = emit(a, relock.Report, func(out view.Printer, report plan.Report) {
				out.Changes(report.Changes)
				if len(report.Changes) > 0 {
					out.Loads(report.Tools)
				}
				out.Say(lockSummary(relock))
				out.Findings(report.Findings)
			})
			if err == nil && relock.Refused() {
				return exitRefused
			}
			return err
		})
	}
}

func lockSummary(relock plan.Relock) string {
	switch {
	case relock.Stopped():
		return "Refused. The lock was not changed."
	case relock.Refused() && len(relock.Writes) > 0:
		return "Wrote the lock, so that a review can see it. It cannot be applied as it is."
	case relock.Merged:
		return "Repaired the merge conflict in " + lock.FileName + ". Add it and " + lock.DirName + "/ to finish the merge."
	case len(relock.Writes) > 0 && relock.Pins == 0:
		return "Wrote " + lock.FileName + ". It has no server to pin."
	case len(relock.Writes) > 0:
		return "Wrote the lock. Commit " + lock.FileName + " and " + lock.DirName + "/."
	}
	return "No changes. The lock matches the stack."
}
