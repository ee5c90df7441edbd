package txn

import (
	"path/filepath"

	"mcpm/providers/disk"
	"mcpm/providers/state"
)

// Retained holds a checkout's applied record, and each record that a rollback or a recovery could restore.
type Retained struct {
	state.Folder
	Applied state.Record
	// Rollback holds the records that a rollback would restore.
	Rollback []state.Record
	// Interrupted holds the records from before and after a transaction that did not finish.
	Interrupted []state.Record
}

// Retained reads the state of every checkout on the machine. It fails if any of that cannot be read.
func (wr *Writer) Retained() ([]Retained, error) {
	folders, err := wr.checkout.Home.Folders()
	if err != nil {
		return nil, err
	}
	all := make([]Retained, len(folders))
	for i, folder := range folders {
		all[i], err = wr.retainedIn(folder)
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// retainedIn reads the records that one checkout's folder of state holds or could restore.
func (wr *Writer) retainedIn(folder state.Folder) (r Retained, err error) {
	r.Folder = folder
	r.Applied, err = state.RecordFormat.Load(folder.Record)
	if err != nil {
		return r, err
	}
	last, err := wr.loadJournal(folder.Undo)
	if err != nil {
		return r, err
	}
	r.Rollback, err = wr.recordsRestoredBy(last, folder)
	if err != nil {
		return r, err
	}
	unfinished, err := wr.loadJournal(folder.Journal)
	if err != nil || unfinished == nil {
		return r, err
	}
	r.Interrupted, err = wr.recordsRestoredBy(unfinished, folder)
	// The staged record names the trees that the next apply will need. A crash may have left that file incomplete.
	if staged, stagedErr := state.RecordFormat.Load(disk.StagedPath(folder.Record, unfinished.Tag)); stagedErr == nil {
		r.Interrupted = append(r.Interrupted, staged)
	}
	return r, err
}

// recordsRestoredBy returns the records that undoing a journal would restore. Undoing an interrupted rollback also
// restores the journal of the last apply, whose records are included.
func (wr *Writer) recordsRestoredBy(j *journal, folder state.Folder) ([]state.Record, error) {
	if j == nil {
		return nil, nil
	}
	var records []state.Record
	for _, step := range j.Steps {
		if step.Role != ownRole {
			continue
		}
		content, _ := step.UndoPatch.Apply(disk.Content{})
		found, err := wr.recordsIn(disk.Snapshot{Path: step.Path, Content: content}, folder)
		if err != nil {
			return nil, err
		}
		records = append(records, found...)
	}
	return records, nil
}

// recordsIn returns the records in a record file or a rollback journal. It compares only base names, since the
// paths in a journal have their symlinks resolved.
func (wr *Writer) recordsIn(file disk.Snapshot, folder state.Folder) ([]state.Record, error) {
	switch filepath.Base(file.Path) {
	case filepath.Base(folder.Record):
		record, err := state.RecordFormat.Decode(file)
		return []state.Record{record}, err
	case filepath.Base(folder.Undo):
		earlier, err := wr.decodeJournal(file)
		if err != nil {
			return nil, err
		}
		return wr.recordsRestoredBy(earlier, folder)
	}
	return nil, nil
}
