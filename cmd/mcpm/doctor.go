package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/apply"
	"mcpm/apply/selftest"
	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan/audit/doctor"
	"mcpm/spec/finding"
)

func doctorCommand() cli.Command {
	return cli.Command{
		Name:    "doctor",
		Summary: "explain why a server will not start",
		LongHelp: `Checks every client's entries, in this folder and in your own files, and the stack
if there is one. It exits 3 if it finds an error. --handshake starts every server,
including those in this folder's files, so use it only in a folder that you trust.
--fix applies the stack if the machine is out of date, writes absolute paths into
entries whose program a desktop app cannot find, and removes a byte order mark
that a client refuses; "mcpm rollback" undoes it. --self-test instead proves the
secret store, the guard and the sandbox with files of its own, and exits 3 if a
check fails.`,
		Example: "mcpm doctor\nmcpm doctor --handshake\nmcpm doctor --fix\nmcpm doctor --self-test",
		SetUp:   setUpDoctor,
	}
}

func setUpDoctor(a *cli.App, flags *pflag.FlagSet) cli.Action {
	handshake := flags.Bool("handshake", false, "start each server and count its tools")
	fix := flags.Bool("fix", false, "show what can be repaired, ask, and repair it")
	selfTest := flags.Bool("self-test", false, "prove the secret store, the guard and the sandbox here")
	a.AutoApproveFlag(flags)
	a.OfflineFlag(flags)
	a.FormatFlag(flags)
	vars := cli.VarFlag(flags)

	return func(ctx context.Context, _ []string) error {
		switch {
		case *selfTest && (*fix || *handshake):
			return doctorCommand().UsageError("--self-test cannot be combined with --fix or --handshake")
		case *selfTest:
			return runSelfTest(ctx, a)
		}
		ws, err := a.WorkspaceOrRepo()
		if err != nil {
			return err
		}
		a.Root = ws.Root()
		if *fix {
			err := a.RunWorkflow(ctx, ws, "Repaired", func(session *apply.Session) (apply.Result, error) {
				return session.Repair(ctx, vars)
			})
			if err != nil || a.Format == cli.JSONFormat {
				return err // JSON output is one document, so no diagnosis follows the repairs.
			}
			a.Stdout().Println("")
		}
		diagnosis, err := doctor.Examine(ctx, ws, vars)
		if err != nil {
			return err
		}
		if !ws.Offline {
			apply.CheckSignIns(ctx, ws, &diagnosis)
		}
		if *handshake {
			apply.CheckHandshakes(ctx, ws, &diagnosis)
		}
		err = cli.PrintResult(a, diagnosis, view.Printer.Diagnosis)
		if err != nil || !finding.HasError(diagnosis.Findings) {
			return err
		}
		return cli.ExitRefused
	}
}

func runSelfTest(ctx context.Context, a *cli.App) error {
	report, err := selftest.Run(ctx, a.Host)
	if err != nil {
		return err
	}
	if err := cli.PrintResult(a, report, view.Printer.SelfTest); err != nil || report.Count(selftest.Failed) == 0 {
		return err
	}
	return cli.ExitRefused
}
