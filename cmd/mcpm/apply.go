package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/apply"
)

func applyCommand() command {
	return command{
		name: "apply", operands: "[FILE]", maxOperands: 1,
		summary: "make every client match the stack",
		longHelp: `Shows the plan, asks, and carries it out: all clients change or none does.
Unless --frozen is given, it first locks any server that is not locked yet, shows
that server's tools, and asks again. Installed packages are checked, and repaired
if they were altered. A plan saved in FILE is applied without a question, and
refused if anything that it affects has changed since it was saved.
Afterwards, each server whose sandbox is new or changed is started once, with
its secrets, to check that it works.`,
		example: "mcpm apply\nmcpm apply --frozen --auto-approve\nmcpm apply files.plan",
		setUp:   setUpApply,
	}
}

func setUpApply(a *app, flags *pflag.FlagSet) action {
	a.autoApproveFlag(flags)
	options := a.planFlags(flags)
	return func(ctx context.Context, operands []string) error {
		saved := len(operands) > 0
		if saved && len(options.Targets)+len(options.Vars) > 0 {
			return applyCommand().usageError("a saved plan has its targets and variables already")
		}
		ws, err := a.workspace()
		if err != nil {
			return err
		}
		return a.runWorkflow(ctx, ws, "Applied", func(session *apply.Session) (apply.Result, error) {
			if saved {
				return session.ApplySaved(ctx, operands[0], options.Frozen)
			}
			return session.Apply(ctx, *options)
		})
	}
}
