package status

import (
	"context"
	"maps"
	"slices"

	"mcpm/plan/change"
	"mcpm/plan/resource"
	"mcpm/plan/workspace"
	"mcpm/providers/clients"
	"mcpm/spec/addr"
)

// SharedName is a name that a client gets from both the project's stack and the personal stack.
type SharedName struct {
	Name   string `json:"name"`
	Client string `json:"client"`
	// Winner names the stack whose server the client runs.
	Winner string `json:"winner"`
}

// AddPersonal adds the personal stack to a project's table, if the user has one.
func (t *Table) AddPersonal(ctx context.Context, project *workspace.Workspace) error {
	ws, err := project.AtPersonal()
	if err != nil || project.Personal || !ws.HasStack() {
		return err
	}
	personal, err := Check(ctx, ws, nil)
	if err != nil {
		return err
	}
	t.Personal = &personal
	for _, entry := range slices.SortedFunc(maps.Keys(t.entries), addr.Compare) {
		if _, shared := personal.entries[entry]; !shared {
			continue
		}
		// The project's server wins, unless its entry is overridden, belongs to someone else, or is not written yet.
		winner := t.Stack
		if slices.Contains([]change.Condition{change.Shadowed, change.Foreign, change.Unapplied}, t.entries[entry]) {
			winner = personal.Stack
		}
		t.SharedNames = append(t.SharedNames, SharedName{Name: entry.EntryName(), Client: entry.Name(), Winner: winner})
	}
	return nil
}

// entryConditions returns the condition of each server entry that the stack calls for, without hooks and allow-lists.
func entryConditions(s resource.Status) map[addr.Address]change.Condition {
	conditions := map[addr.Address]change.Condition{}
	for _, file := range s.Desired.Record.Files {
		for name, entry := range file.Entries {
			for _, client := range entry.Clients {
				if !clients.IsSetting(name) {
					conditions[addr.Entry(client, name)] = s.Conditions[addr.Entry(client, name)]
				}
			}
		}
	}
	return conditions
}
