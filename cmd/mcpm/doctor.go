package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/apply"
	"mcpm/apply/selftest"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan/audit/doctor"
	"mcpm/spec/finding"
)

func doctorCommand() command {
	return command{
		name:    "doctor",
		summary: "explain why a server will not start",
		longHelp: `Checks every client's entries, in this folder and in your own files, and the stack
if there is one. It exits 3 if it finds an error. --handshake starts every server,
including those in this folder's files, so use it only in a folder that you trust.
--fix applies the stack if the machine is out of date, writes absolute paths into
entries whose program a desktop app cannot find, and removes a byte order mark
that a client refuses; "mcpm rollback" undoes it. --self-test instead proves the
secret store, the guard and the sandbox with files of its own, and exits 3 if a
check fails.`,
		example: "mcpm doctor\nmcpm doctor --handshake\nmcpm doctor --fix\nmcpm doctor --self-test",
		setUp:   setUpDoctor,
	}
}

func setUpDoctor(a *app, flags *pflag.FlagSet) action {
	handshake := flags.Bool("handshake", false, "start each server and count its tools")
	fix := flags.Bool("fix", false, "show what can be repaired, ask, and repair it")
	selfTest := flags.Bool("self-test", false, "prove the secret store, the guard and the sandbox here")
	a.autoApproveFlag(flags)
	a.offlineFlag(flags)
	a.formatFlag(flags)
	vars := varFlag(flags)

	return func(ctx context.Context, _ []string) error {
		switch {
		case *selfTest && (*fix || *handshake):
			return doctorCommand().usageError("--self-test cannot be combined with --fix or --handshake")
		case *selfTest:
			return a.selfTest(ctx)
		}
		ws, err := a.workspaceOrRepo()
		if err != nil {
			return err
		}
		a.root = ws.Root()
		if *fix {
			err := a.runWorkflow(ctx, ws, "Repaired", func(session *apply.Session) (apply.Result, error) {
				return session.Repair(ctx, vars)
			})
			if err != nil || a.format == jsonFormat {
				return err
			}
			a.stdout().Println("")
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
		if err := printResult(a, diagnosis, view.Printer.Diagnosis); err != nil || !finding.Refuses(diagnosis.Findings) {
			return err
		}
		return exitRefused
	}
}

func (a *app) selfTest(ctx context.Context) error {
	report, err := selftest.Run(ctx, a.host)
	if err != nil {
		return err
	}
	if err := printResult(a, report, view.Printer.SelfTest); err != nil || report.Count(selftest.Failed) == 0 {
		return err
	}
	return exitRefused
}
