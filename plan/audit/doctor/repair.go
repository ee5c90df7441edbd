package doctor

import (
	"context"
	"slices"

	"mcpm/plan"
	"mcpm/plan/change"
	"mcpm/plan/inventory"
	"mcpm/plan/resource/client"
	"mcpm/plan/workspace"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/addr"
)

// repair is an edit to an entry that mcpm does not manage. The entry remains unmanaged afterwards.
type repair struct {
	entry    inventory.Entry
	repaired clients.Entry
}

// Plan returns the stack's plan if an apply is needed, and otherwise an empty plan.
func (d Diagnosis) Plan(ctx context.Context, ws *workspace.Workspace, vars map[string]string) (plan.Plan, error) {
	if d.NeedsApply {
		return plan.New(ctx, ws, plan.Options{Vars: vars, RecheckFiles: true})
	}
	return plan.Plan{Set: change.Set{Report: change.NewReport(nil, nil), Record: d.Applied}}, nil
}

// WithRepairs adds the repairs to a set of changes. It skips the entries that the set already edits.
func (d Diagnosis) WithRepairs(changes change.Set) (change.Set, error) {
	shown, files := slices.Clone(changes.Changes), slices.Clone(changes.Files)
	// indexOf returns the index of a file in files, and appends the file if it is not there yet.
	indexOf := func(file inventory.File) (int, error) {
		index := slices.IndexFunc(files, func(edited change.File) bool {
			return edited.Current.Snapshot.Path == file.Resolved
		})
		if index >= 0 {
			return index, nil
		}
		edited, err := readClientFile(file, changes.Record)
		files = append(files, edited)
		return len(files) - 1, err
	}
	for _, file := range d.filesWithBOM {
		index, err := indexOf(file)
		if err != nil {
			return change.Set{}, err
		}
		files[index].DropByteOrderMark = true
		fileObject := &client.Object{File: file.Resolved}
		shown = append(shown, change.Change{
			Address: addr.Client(file.Clients[0]), Action: change.Update, Before: fileObject, After: fileObject,
			Reasons: []change.Reason{change.DropsByteOrderMark},
		})
	}
	for _, r := range d.repairs {
		path := r.entry.File.Resolved
		index, err := indexOf(r.entry.File)
		if err != nil {
			return change.Set{}, err
		}
		if !files[index].Current.EntryEquals(r.entry.Name, &r.entry.Entry) ||
			slices.ContainsFunc(files[index].Edits, func(edit change.Edit) bool { return edit.Name == r.entry.Name }) {
			continue
		}
		files[index].Edits = append(slices.Clip(files[index].Edits), change.Edit{Name: r.entry.Name, Value: &r.repaired})
		shown = append(shown, change.Change{
			Address: r.entry.Address(), Action: change.Update, Before: repairedFields(path, r.entry.Entry),
			After: repairedFields(path, r.repaired),
		})
	}
	changes.Changes = change.NewReport(shown, nil).Changes
	changes.Files = slices.DeleteFunc(files, func(file change.File) bool {
		return len(file.Edits) == 0 && !file.DropByteOrderMark
	})
	return changes, nil
}

// readClientFile reads a file of the inventory in the form that edits are added to.
func readClientFile(file inventory.File, record state.Record) (change.File, error) {
	edited := change.File{
		Dialect: state.Dialect{Client: file.Clients[0], Scope: file.Scope}, Origin: record.Files[file.Resolved].Origin,
	}
	snapshot, err := disk.Read(file.Resolved)
	if err == nil {
		edited.Current, err = edited.Parse(snapshot)
	}
	return edited, err
}

// repairedFields returns only the fields of an entry that a repair changes, because the others may hold secrets.
func repairedFields(path string, entry clients.Entry) *client.Object {
	shown := clients.Entry{Command: entry.Command}
	if search := entry.Env["PATH"]; search != "" {
		shown.Env = map[string]string{"PATH": search}
	}
	return &client.Object{File: path, Entry: shown}
}
