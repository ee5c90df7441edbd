package apply

import (
	"context"
	"os"

	"mcpm/apply/fleet"
	"mcpm/plan/change"
	"mcpm/plan/workspace"
)

// An Exporter queues records for the fleet's collector, and starts the process that sends them. An export error
// never fails the command, which has already done its work.
type Exporter struct {
	Fleet   fleet.Fleet
	Offline bool
	// OnError is called if a record could not be queued or sent.
	OnError func(error)
}

// exportChange exports the outcome of a command that changes the machine.
func (e Exporter) exportChange(
	ctx context.Context, ws *workspace.Workspace, command, stackName string, outcome fleet.Outcome, report change.Report,
) {
	enrolled, err := e.Fleet.Enrol(ctx)
	if enrolled && err == nil {
		err = e.Fleet.QueueChange(ws, command, stackName, outcome, report)
	}
	e.send(enrolled, err, fleet.Everything)
}

// ExportDrift exports the drift that "mcpm plan" or "mcpm status" has found.
func (e Exporter) ExportDrift(ws *workspace.Workspace, scope fleet.ExportScope, drift fleet.Drift) {
	queued, err := e.Fleet.Enabled()
	if queued {
		queued, err = e.Fleet.QueueDrift(ws, drift)
	}
	e.send(queued, err, scope)
}

// send starts the sending process if a record was queued. It reports queueErr, or a failure to start, to OnError.
func (e Exporter) send(queued bool, queueErr error, scope fleet.ExportScope) {
	err := queueErr
	if queued && err == nil && !e.Offline {
		err = fleet.StartSender(e.Fleet.Home, scope, os.Environ())
	}
	if err != nil {
		e.OnError(err)
	}
}
