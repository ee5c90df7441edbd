package main

import (
	"context"
	"errors"
	"os"
	"strings"

	"mcpm/apply/fleet"
	"mcpm/plan"
	"mcpm/spec/finding"
)

// proposeAndExport is [app.propose] for the commands that a fleet hears of. It
// hears nothing of a change that the user declined.
func (a *app) proposeAndExport(ctx context.Context, t turn, command, stack string, p proposal) error {
	report, outcome := p.report, fleet.Outcome("")
	complete, carryOut := p.complete, p.carryOut
	if complete != nil {
		p.complete = func() (plan.Report, error) {
			completed, err := complete()
			if err != nil {
				outcome = fleet.Failed
			} else {
				report = completed
			}
			return completed, err
		}
	}
	p.carryOut = func() error {
		err := carryOut()
		outcome = fleet.Applied
		if err != nil {
			outcome = fleet.Failed
		}
		return err
	}
	err := a.propose(ctx, p)
	if refusal, ok := errors.AsType[*finding.RefusalError](err); ok {
		report = plan.NewReport(report.Changes, append(report.Findings, refusal.Finding))
	}
	if report.Refused() {
		outcome = fleet.Refused
	}
	if outcome != "" {
		a.exportChange(context.WithoutCancel(ctx), t.workspace, command, stack, outcome, report)
	}
	return err
}

// exportRefusal tells of an apply that was refused before it had a plan.
func (a *app) exportRefusal(ctx context.Context, t turn, err error) {
	if refusal, ok := errors.AsType[*finding.RefusalError](err); ok {
		a.exportChange(ctx, t.workspace, "apply", "", fleet.Refused,
			plan.NewReport(nil, []finding.Finding{refusal.Finding}))
	}
}

func (a *app) exportChange(
	ctx context.Context, workspace *plan.Workspace, command, stack string, outcome fleet.Outcome, report plan.Report,
) {
	export := a.fleet()
	on, err := export.Enrol(ctx)
	if on && err == nil {
		err = export.NoteChange(workspace, command, stack, outcome, report)
	}
	a.sendLater(on, err, fleet.Everything)
}

func (a *app) exportDrift(workspace *plan.Workspace, errand fleet.ExportScope, drift fleet.Drift) {
	export := a.fleet()
	noted, err := export.On()
	if noted {
		noted, err = export.NoteDrift(workspace, drift)
	}
	a.sendLater(noted, err, errand)
}

// sendLater never fails a command, whose own work is done.
func (a *app) sendLater(noted bool, err error, errand fleet.ExportScope) {
	if noted && err == nil && !a.host.Offline {
		err = fleet.Start(a.host.Home, errand, os.Environ())
	}
	if err != nil {
		a.stderr().Say("Not exported to the fleet: " + strings.ReplaceAll(err.Error(), "\n", ". ") + ".")
	}
}
