package apply

import (
	"context"
	"os"

	"mcpm/apply/fleet"
	"mcpm/plan/change"
	"mcpm/plan/workspace"
)

// An Exporter queues records for the fleet that this machine belongs to, and starts the process that sends them. It
// never fails a command, whose own work is done by then.
type Exporter struct {
	Fleet   fleet.Fleet
	Offline bool
	// Failed reports a record that could not be queued or sent.
	Failed func(error)
}

func (e Exporter) change(
	ctx context.Context, ws *workspace.Workspace, command, stackName string, outcome fleet.Outcome, report change.Report,
) {
	enrolled, err := e.Fleet.Enrol(ctx)
	if enrolled && err == nil {
		err = e.Fleet.NoteChange(ws, command, stackName, outcome, report)
	}
	e.send(enrolled, err, fleet.Everything)
}

// Drift reports what a plan or a status has found.
func (e Exporter) Drift(ws *workspace.Workspace, scope fleet.ExportScope, drift fleet.Drift) {
	queued, err := e.Fleet.On()
	if queued {
		queued, err = e.Fleet.NoteDrift(ws, drift)
	}
	e.send(queued, err, scope)
}

func (e Exporter) send(queued bool, err error, scope fleet.ExportScope) {
	if queued && err == nil && !e.Offline {
		err = fleet.Start(e.Fleet.Home, scope, os.Environ())
	}
	if err != nil {
		e.Failed(err)
	}
}
