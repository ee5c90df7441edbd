package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/apply"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan"
	"mcpm/plan/audit/doctor"
	"mcpm/spec/finding"
)

func doctorCommand() command {
	return command{
		name:    "doctor",
		summary: "explain why a server will not start",
		about: `Checks every client's entries, in this folder and in your own files, and the stack
if there is one. It exits 3 if it finds an error. --handshake starts each server,
also one that only this folder's files name, so use it where you trust those.
--fix applies the stack if the machine is behind it, writes whole paths into
entries whose program a desktop app cannot find, and removes a byte order mark
that a client refuses; "mcpm rollback" undoes it.`,
		example: "mcpm doctor\nmcpm doctor --handshake\nmcpm doctor --fix",
		bind:    bindDoctor,
	}
}

func bindDoctor(a *app, flags *pflag.FlagSet) action {
	handshake := flags.Bool("handshake", false, "start each server and count its tools")
	fix := flags.Bool("fix", false, "show what can be repaired, ask, and repair it")
	approved := autoApproveFlag(flags)
	a.offlineFlag(flags)
	a.formatFlag(flags)
	vars := varFlag(flags)

	return func(ctx context.Context, _ []string) error {
		workspace := a.host.Around(a.dir)
		a.root = workspace.Root()
		if *fix {
			err := a.inTurnOf(ctx, workspace, func(t turn) error { return a.repair(ctx, t, vars, *approved) })
			if err != nil || a.format == jsonFormat {
				return err
			}
			a.stdout().Say("")
		}
		diagnosis, err := doctor.Examine(ctx, workspace, vars)
		if err != nil {
			return err
		}
		if !workspace.Offline {
			apply.CheckSignIns(ctx, workspace, &diagnosis)
		}
		if *handshake {
			apply.Handshake(ctx, workspace, &diagnosis)
		}
		if err := emit(a, diagnosis, view.Printer.Diagnosis); err != nil || !finding.Refuses(diagnosis.Findings) {
			return err
		}
		return exitRefused
	}
}

func (a *app) repair(ctx context.Context, t turn, vars map[string]string, approved bool) error {
	diagnosis, err := doctor.Examine(ctx, t.workspace, vars)
	if err != nil {
		return err
	}
	planned, err := diagnosis.Plan(ctx, t.workspace, vars)
	if err != nil {
		return err
	}
	changes, err := diagnosis.WithRepairs(planned.Changeset)
	if err != nil {
		return err
	}
	return a.propose(ctx, proposal{
		report: changes.Report, question: "Make these repairs?", done: "Repaired", approved: approved,
		complete: func() (plan.Report, error) {
			planned, err = t.Complete(ctx, planned)
			if err == nil {
				changes, err = diagnosis.WithRepairs(planned.Changeset)
			}
			return changes.Report, err
		},
		carryOut:  func() error { return t.Apply(ctx, changes) },
		nextSteps: func() []string { return apply.NextSteps(t.workspace, changes) },
	})
}
