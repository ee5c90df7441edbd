package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/pflag"

	"mcpm/apply/fleet"
	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/plan"
	"mcpm/plan/workspace"
)

func planCommand() cli.Command {
	return cli.Command{
		Name:    "plan",
		Summary: "show what an apply would change, and why",
		LongHelp: `Compares the stack and its lock with what was last applied and with what the
clients' files hold now. It writes nothing but its cache, and runs no server,
no install script and no secret command. With --repo-only it reads only the
repository, and refuses a lock or a committed client file that does not match
the stack. --base does that too, and shows what has changed since a git ref.`,
		Example: "mcpm plan\nmcpm plan --frozen --detailed-exitcode --format json\nmcpm plan --target server.files " +
			"--out files.plan\nmcpm plan --base origin/main --repo-only --format markdown",
		SetUp: setUpPlan,
	}
}

// planFlags declares the flags that plan and apply share.
func planFlags(a *cli.App, flags *pflag.FlagSet, formats ...cli.Format) *plan.Options {
	options := new(plan.Options)
	flags.BoolVar(&options.Frozen, "frozen", false, "fail unless the lock matches the stack")
	a.FullFlag(flags)
	a.OfflineFlag(flags)
	flags.Func("target", "change only `ADDRESS` and what it needs; can be repeated", cli.AppendAddress(&options.Targets))
	a.FormatFlag(flags, formats...)
	options.Vars = cli.VarFlag(flags)
	return options
}

func setUpPlan(a *cli.App, flags *pflag.FlagSet) cli.Action {
	out := flags.String("out", "", "save the plan in `FILE`, for \"mcpm apply FILE\"")
	detailed := flags.Bool("detailed-exitcode", false, "exit 2 if there are changes")
	base := flags.String("base", "", "compare with the git `REF`, riskiest first, and judge by its policy too")
	repoOnly := flags.Bool("repo-only", false, "check the repository's files, not this machine")
	options := planFlags(a, flags, cli.MarkdownFormat, cli.SARIFFormat)

	return a.InWorkspace(func(ctx context.Context, ws *workspace.Workspace, _ []string) (err error) {
		var planned plan.Plan
		switch review := *repoOnly || flags.Changed("base"); {
		case *out == "-":
			return planCommand().UsageError("--out needs a file; --format json prints the plan")
		case flags.Changed("base") && *base == "":
			return planCommand().UsageError("--base needs a ref")
		case review && (*out != "" || len(options.Targets)+len(options.Vars) > 0):
			return planCommand().UsageError("a plan of the repository cannot be saved, narrowed or given variables")
		case review:
			planned.Report, err = plan.Review(ctx, ws, *base)
		default:
			// Only text output leaves out the servers that cannot be locked, since a program could take that for the whole
			// plan.
			options.SkipUnlockable = a.Format == cli.TextFormat
			planned, err = plan.New(ctx, ws, *options)
			// Only a plan of the whole stack can tell the fleet whether this machine has drifted.
			if err == nil && len(options.Targets)+len(planned.Skipped) == 0 {
				a.Exporter().ExportDrift(ws, fleet.DriftOnly, fleet.Drift{
					Drifted: planned.Pending(), Deviations: planned.Conditions(), Findings: planned.Findings,
				})
			}
		}
		if err != nil {
			return err
		}
		if len(planned.Skipped) > 0 {
			return printPartialPlan(a, planned)
		}
		if err := a.PrintReport(planned.Report); err != nil {
			return err
		}
		if planned.Refused() {
			return cli.ExitRefused
		}
		err = savePlan(a, ws, planned, *out)
		if err == nil && *detailed && planned.Pending() {
			return cli.ExitChanges
		}
		return err
	})
}

// printPartialPlan prints what the other servers would change, and returns the errors of those that were left out.
func printPartialPlan(a *cli.App, planned plan.Plan) error {
	if len(planned.Changes) > 0 {
		a.Stdout().Plan(planned.Report)
		a.Stdout().Println("")
		a.Stdout().Println("This plan leaves out the servers that cannot be locked.")
	}
	return planned.Skipped.Err()
}

// savePlan writes the plan to the named file. It does nothing if the name is empty.
func savePlan(a *cli.App, ws *workspace.Workspace, planned plan.Plan, name string) error {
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
	a.Messages().Println("")
	a.Messages().Println(fmt.Sprintf(`Saved. "mcpm apply %s" makes exactly these changes.`, name))
	return nil
}
