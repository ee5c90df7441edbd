package pack

import (
	"context"

	"mcpm/plan"
	"mcpm/plan/pinning"
	"mcpm/plan/resource"
	"mcpm/plan/workspace"
)

// packablePins returns the pin of every server that some machine may install, including disabled servers, which a
// variable may enable. The lock must match the stack.
func packablePins(ctx context.Context, ws *workspace.Workspace) (pinning.Set, error) {
	desired, err := plan.TeamDesiredFromLock(ctx, ws)
	if err != nil {
		return nil, err
	}
	packable := pinning.Set{}
	for name, server := range desired.Record.Servers {
		server.Disabled = false // NeedsTree would be false for a disabled server. Only the loop's copy changes.
		if !server.NeedsTree() {
			continue
		}
		if _, err := ws.Sources.Packages(desired.Pins[name]); err != nil {
			return nil, resource.DamagedLockError(name, err)
		}
		packable[name] = desired.Pins[name]
	}
	return packable, nil
}
