package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/apply"
	"mcpm/cmd/mcpm/internal/cli"
)

func applyCommand() cli.Command {
	return cli.Command{
		Name: "apply", Operands: "[FILE]", MaxOperands: 1,
		Summary: "make every client match the stack",
		LongHelp: `Shows the plan, asks, and carries it out: all clients change or none does.
Unless --frozen is given, it first locks any server that is not locked yet, shows
that server's tools, and asks again. Installed packages are checked, and repaired
if they were altered. A plan saved in FILE is applied without a question, and
refused if anything that it affects has changed since it was saved.
Afterwards, each server whose sandbox is new or changed is started once, with
its secrets, to check that it works.`,
		Example: "mcpm apply\nmcpm apply --frozen --auto-approve\nmcpm apply files.plan",
		SetUp:   setUpApply,
	}
}

func setUpApply(a *cli.App, flags *pflag.FlagSet) cli.Action {
	a.AutoApproveFlag(flags)
	options := planFlags(a, flags)
	return func(ctx context.Context, operands []string) error {
		hasSavedPlan := len(operands) > 0
		if hasSavedPlan && len(options.Targets)+len(options.Vars) > 0 {
			return applyCommand().UsageError("a saved plan has its targets and variables already")
		}
		ws, err := a.Workspace()
		if err != nil {
			return err
		}
		return a.RunWorkflow(ctx, ws, "Applied", func(session *apply.Session) (apply.Result, error) {
			if hasSavedPlan {
				return session.ApplySaved(ctx, operands[0], options.Frozen)
			}
			return session.Apply(ctx, *options)
		})
	}
}
