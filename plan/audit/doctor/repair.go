package doctor

import (
	"context"
	"slices"

	"mcpm/plan"
	"mcpm/plan/inventory"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/addr"
)

// repair is an edit to an entry that is not mcpm's, and stays its user's.
type repair struct {
	entry inventory.Entry
	next  clients.Entry
}

// Plan returns the stack's own plan if the machine is behind it, and otherwise one that changes nothing.
func (d Diagnosis) Plan(ctx context.Context, workspace *plan.Workspace, vars map[string]string) (plan.Plan, error) {
	if d.Behind {
		return workspace.Plan(ctx, plan.Options{Vars: vars, Recheck: true})
	}
	return plan.Plan{Changeset: plan.Changeset{Report: plan.NewReport(nil, nil), Record: d.Applied}}, nil
}

// WithRepairs adds to a changeset the repairs of the entries that it leaves alone.
func (d Diagnosis) WithRepairs(changes plan.Changeset) (plan.Changeset, error) {
	shown, files := slices.Clone(changes.Changes), slices.Clone(changes.Files)
	// indexOf adds the file if nothing changes it yet.
	indexOf := func(file inventory.File) (int, error) {
		at := slices.IndexFunc(files, func(change plan.FileChange) bool {
			return change.File.Snapshot.Path == file.Resolved
		})
		if at >= 0 {
			return at, nil
		}
		change, err := read(file, changes.Record)
		files = append(files, change)
		return len(files) - 1, err
	}
	for _, file := range d.marked {
		at, err := indexOf(file)
		if err != nil {
			return plan.Changeset{}, err
		}
		files[at].DropByteOrderMark = true
		whole := &plan.EntryObject{File: file.Resolved}
		shown = append(shown, plan.Change{
			Address: addr.Client(file.Clients[0]), Action: plan.Update, Before: whole, After: whole,
			Reasons: []plan.Reason{plan.DropsMark},
		})
	}
	for _, r := range d.repairs {
		path := r.entry.File.Resolved
		at, err := indexOf(r.entry.File)
		if err != nil {
			return plan.Changeset{}, err
		}
		if !files[at].File.Holds(r.entry.Name, &r.entry.Entry) ||
			slices.ContainsFunc(files[at].Edits, func(edit plan.EntryEdit) bool { return edit.Name == r.entry.Name }) {
			continue
		}
		files[at].Edits = append(slices.Clip(files[at].Edits), plan.EntryEdit{Name: r.entry.Name, Value: &r.next})
		shown = append(shown, plan.Change{
			Address: r.entry.Address(), Action: plan.Update, Before: whereabouts(path, r.entry.Entry),
			After: whereabouts(path, r.next),
		})
	}
	changes.Changes, changes.Files = plan.NewReport(shown, nil).Changes, slices.DeleteFunc(files,
		func(file plan.FileChange) bool { return len(file.Edits) == 0 && !file.DropByteOrderMark })
	return changes, nil
}

func read(file inventory.File, record state.Record) (plan.FileChange, error) {
	change := plan.FileChange{
		Dialect: state.Dialect{Client: file.Clients[0], Scope: file.Scope}, Origin: record.Files[file.Resolved].Origin,
	}
	snapshot, err := disk.Read(file.Resolved)
	if err == nil {
		change.File, err = change.Parse(snapshot)
	}
	return change, err
}

// whereabouts shows of an entry only what a repair changes, since the rest may hold secrets.
func whereabouts(path string, entry clients.Entry) *plan.EntryObject {
	shown := clients.Entry{Command: entry.Command}
	if search := entry.Env["PATH"]; search != "" {
		shown.Env = map[string]string{"PATH": search}
	}
	return &plan.EntryObject{File: path, Entry: shown}
}
