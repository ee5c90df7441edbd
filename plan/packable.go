package plan

import (
	"context"

	"mcpm/plan/pinning"
)

// Packable returns the pins that some machine may install from this checkout's
// lock, whatever its variables are. The lock must match the stack.
func (w *Workspace) Packable(ctx context.Context) (pinning.Set, error) {
	head, err := w.nowhere().checkedOut(ctx, true)
	if err != nil {
		return nil, err
	}
	pins := pinning.Set{}
	for name, server := range head.Record.Servers {
		server.Disabled = false
		if !server.NeedsTree() {
			continue
		}
		if _, err := w.Supply.Packages(head.Pins[name]); err != nil {
			return nil, damagedLock(name, err)
		}
		pins[name] = head.Pins[name]
	}
	return pins, nil
}
