package main

import (
	"context"
	"fmt"
	"path/filepath"

	"mcpm/plan/workspace"

	"github.com/spf13/pflag"

	"mcpm/apply/fleet"
	"mcpm/plan"
)

func planCommand() command {
	return command{
		name:    "plan",
		summary: "show what an apply would change, and why",
		longHelp: `Compares the stack and its lock with what was last applied and with what the
clients' files hold now. It writes nothing but its cache, and runs no server,
no install script and no secret command. With --repo-only it reads only the
repository, and refuses a lock or a committed client file that does not match
the stack. --base does that too, and shows what has changed since a git ref.`,
		example: "mcpm plan\nmcpm plan --frozen --detailed-exitcode --format json\nmcpm plan --target server.files " +
			"--out files.plan\nmcpm plan --base origin/main --repo-only --format markdown",
		setUp: setUpPlan,
	}
}

// planFlags declares the flags that plan and apply share.
func (a *app) planFlags(flags *pflag.FlagSet, formats ...format) *plan.Options {
	options := new(plan.Options)
	flags.BoolVar(&options.Frozen, "frozen", false, "fail unless the lock matches the stack")
	a.fullFlag(flags)
	a.offlineFlag(flags)
	flags.Func("target", "change only `ADDRESS` and what it needs; can be repeated", appendAddress(&options.Targets))
	a.formatFlag(flags, formats...)
	options.Vars = varFlag(flags)
	return options
}

func setUpPlan(a *app, flags *pflag.FlagSet) action {
	out := flags.String("out", "", "save the plan in `FILE`, for \"mcpm apply FILE\"")
	detailed := flags.Bool("detailed-exitcode", false, "exit 2 if there are changes")
	base := flags.String("base", "", "compare with the git `REF`, riskiest first, and judge by its policy too")
	repoOnly := flags.Bool("repo-only", false, "check the repository's files, not this machine")
	options := a.planFlags(flags, markdownFormat, sarifFormat)

	return a.inWorkspace(func(ctx context.Context, ws *workspace.Workspace, _ []string) (err error) {
		var planned plan.Plan
		switch review := *repoOnly || flags.Changed("base"); {
		case *out == "-":
			return planCommand().usageError("--out needs a file; --format json prints the plan")
		case flags.Changed("base") && *base == "":
			return planCommand().usageError("--base needs a ref")
		case review && (*out != "" || len(options.Targets)+len(options.Vars) > 0):
			return planCommand().usageError("a plan of the repository cannot be saved, narrowed or given variables")
		case review:
			planned.Report, err = plan.Review(ctx, ws, *base)
		default:
			// A program that reads the output could take a partial plan for a whole one.
			options.SkipUnlockable = a.format == textFormat
			planned, err = plan.New(ctx, ws, *options)
			if err == nil && len(options.Targets)+len(planned.Skipped) == 0 {
				a.exporter().ExportDrift(ws, fleet.DriftOnly, fleet.Drift{
					Drifted: planned.Pending(), Deviations: planned.Conditions(), Findings: planned.Findings,
				})
			}
		}
		if err != nil {
			return err
		}
		if len(planned.Skipped) > 0 {
			return a.printPartialPlan(planned)
		}
		if err := a.printReport(planned.Report); err != nil {
			return err
		}
		if planned.Refused() {
			return exitRefused
		}
		if err := a.savePlan(ws, planned, *out); err != nil || !*detailed || !planned.Pending() {
			return err
		}
		return exitChanges
	})
}

// printPartialPlan prints what the other servers would change, and returns the errors of those that were left out.
func (a *app) printPartialPlan(planned plan.Plan) error {
	if len(planned.Changes) > 0 {
		a.stdout().Plan(planned.Report)
		a.stdout().Println("")
		a.stdout().Println("This plan leaves out the servers that cannot be locked.")
	}
	return planned.Skipped.Err()
}

func (a *app) savePlan(ws *workspace.Workspace, planned plan.Plan, name string) error {
	if name == "" {
		return nil
	}
	path, err := filepath.Abs(name)
	if err != nil {
		return err
	}
	if err := planned.Save(path, ws.Home); err != nil {
		return err
	}
	a.messages().Println("")
	a.messages().Println(fmt.Sprintf(`Saved. "mcpm apply %s" makes exactly these changes.`, name))
	return nil
}
