package apply

import (
	"path/filepath"

	"mcpm/providers/disk"
	"mcpm/providers/state"
)

// Retained is every record of one checkout that is in force, or may be again.
type Retained struct {
	state.Folder
	Applied state.Record
	// Rollback holds what a rollback would bring back.
	Rollback []state.Record
	// Interrupted holds both sides of a transaction that did not end.
	Interrupted []state.Record
}

// Retained reads the state of every checkout on the machine. It fails if any of that cannot be read.
func (s *Session) Retained() ([]Retained, error) {
	folders, err := s.workspace.Home.Folders()
	if err != nil {
		return nil, err
	}
	all := make([]Retained, len(folders))
	for i, folder := range folders {
		all[i], err = s.retainedIn(folder)
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (s *Session) retainedIn(folder state.Folder) (r Retained, err error) {
	r.Folder = folder
	r.Applied, err = state.RecordFormat.Load(folder.Record)
	if err != nil {
		return r, err
	}
	last, err := s.loadJournal(folder.Undo)
	if err != nil {
		return r, err
	}
	r.Rollback, err = s.recordsBehind(last, folder)
	if err != nil {
		return r, err
	}
	open, err := s.loadJournal(folder.Journal)
	if err != nil || open == nil {
		return r, err
	}
	r.Interrupted, err = s.recordsBehind(open, folder)
	// The record that was about to be written is what the next apply will want. It may be torn.
	if staged, stagedErr := state.RecordFormat.Load(disk.StagedPath(folder.Record, open.Tag)); stagedErr == nil {
		r.Interrupted = append(r.Interrupted, staged)
	}
	return r, err
}

// recordsBehind returns the records that undoing a journal leads to. Undoing a
// rollback also brings back the journal that it had used up.
func (s *Session) recordsBehind(j *journal, folder state.Folder) ([]state.Record, error) {
	if j == nil {
		return nil, nil
	}
	var records []state.Record
	for _, step := range j.Steps {
		if step.Role != ownRole {
			continue
		}
		content, _ := step.Back.Apply(disk.Content{})
		found, err := s.recordsIn(disk.Snapshot{Path: step.Path, Content: content}, folder)
		if err != nil {
			return nil, err
		}
		records = append(records, found...)
	}
	return records, nil
}

// recordsIn goes by the file's own name, since a journal has paths with their links resolved.
func (s *Session) recordsIn(file disk.Snapshot, folder state.Folder) ([]state.Record, error) {
	switch filepath.Base(file.Path) {
	case filepath.Base(folder.Record):
		record, err := state.RecordFormat.Decode(file)
		return []state.Record{record}, err
	case filepath.Base(folder.Undo):
		earlier, err := s.decodeJournal(file)
		if err != nil {
			return nil, err
		}
		return s.recordsBehind(earlier, folder)
	}
	return nil, nil
}
