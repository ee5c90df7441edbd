package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/pflag"

	"mcpm/plan"
	"mcpm/plan/render"
)

func planCommand() command {
	return command{
		name:    "plan",
		summary: "show what an apply would change, and why",
		about: `Compares the stack and its lock with what was last applied and with what the
clients' files hold now. It writes nothing but its cache, and runs no server,
no install script and no secret command.`,
		example: "mcpm plan\nmcpm plan --frozen --detailed-exitcode --format json\nmcpm plan --target server.files --out files.plan",
		bind:    bindPlan,
	}
}

// planFlags declares what plan and apply have in common.
func (a *app) planFlags(flags *pflag.FlagSet) *plan.Options {
	options := new(plan.Options)
	flags.BoolVar(&options.Frozen, "frozen", false, "fail unless the lock matches the stack")
	a.offlineFlag(flags)
	flags.Func("target", "change only `ADDRESS` and what it needs; can be repeated", appendAddress(&options.Targets))
	a.formatFlag(flags)
	options.Vars = varFlag(flags)
	return options
}

func bindPlan(a *app, flags *pflag.FlagSet) action {
	out := flags.String("out", "", "save the plan in `FILE`, for \"mcpm apply FILE\"")
	detailed := flags.Bool("detailed-exitcode", false, "exit 2 if there are changes")
	options := a.planFlags(flags)

	return func(ctx context.Context, _ []string) error {
		if *out == "-" {
			return planCommand().usageError("--out needs a file; --format json prints the plan")
		}
		workspace, err := a.workspace()
		if err != nil {
			return err
		}
		planned, err := workspace.Plan(ctx, *options)
		if err != nil {
			return err
		}
		if err := emit(a, planned.Report, render.Printer.Plan); err != nil {
			return err
		}
		if planned.Refused() {
			return exitRefused
		}
		if *out != "" {
			path, err := filepath.Abs(*out)
			if err != nil {
				return err
			}
			if err := workspace.Save(planned, path); err != nil {
				return err
			}
			a.aside().Say("")
			a.aside().Say(fmt.Sprintf(`Saved. "mcpm apply %s" makes exactly these changes.`, *out))
		}
		if *detailed && planned.Pending() {
			return exitChanges
		}
		return nil
	}
}
