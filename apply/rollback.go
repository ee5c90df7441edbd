package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mcpm/plan"
	"mcpm/providers/disk"
	"mcpm/spec/finding"
)

// Rollback is the way back to before the last apply.
type Rollback struct {
	plan.Report
	writes []write
}

// PlanRollback works out how to undo the last apply on this machine. The stack
// and the lock are the repository's, and stay as they are.
func (s *Session) PlanRollback() (Rollback, error) {
	path := s.workspace.Checkout.UndoPath()
	last, err := s.loadJournal(path)
	if err != nil {
		return Rollback{}, err
	}
	if last == nil {
		return Rollback{}, errors.New("there is no apply to roll back in this checkout\nOnly the last apply can be undone, and only once. \"mcpm destroy\" removes all entries")
	}

	var writes []write
	editedSince := map[[2]string]bool{}
	for _, step := range last.Steps {
		if step.Role == lockRole {
			continue
		}
		undo, err := s.undoWrite(step)
		if err == nil && step.Client != nil {
			err = step.findEdited(undo.base, editedSince)
		}
		if err != nil {
			return Rollback{}, err
		}
		writes = append(writes, undo)
	}
	forget, err := ownWrite(path, func() (disk.Content, error) { return disk.Content{}, nil })
	return Rollback{Report: reverse(last.Changes, editedSince), writes: append(writes, forget)}, err
}

// Rollback carries a rollback out, completely or not at all.
func (s *Session) Rollback(ctx context.Context, rollback Rollback) error {
	return s.transact(ctx, rollback.writes, nil)
}

// findEdited marks, by file and name, the entries that are no longer as the step left them.
func (s step) findEdited(now disk.Snapshot, edited map[[2]string]bool) error {
	file, err := s.Client.Parse(now)
	if err != nil {
		return err
	}
	for _, entry := range s.Client.Entries {
		edited[[2]string{s.Path, entry.Name}] = !file.Holds(entry.Name, entry.After)
	}
	return nil
}

func reverse(changes []plan.Change, editedSince map[[2]string]bool) plan.Report {
	var reversed []plan.Change
	var findings []finding.Finding
	for _, change := range slices.Backward(changes) {
		if editedSince[[2]string{change.File(), change.Address.EntryName()}] {
			findings = append(findings, finding.Finding{
				Rule:     finding.EntryChanged,
				Severity: finding.Warning,
				Address:  change.Address,
				Message:  fmt.Sprintf("%s was changed after the last apply, and stays as it is", change.Address),
				Remedy:   "Edit " + change.File() + " if it should go back too.",
			})
		} else if back, undoable := change.Reverse(); undoable {
			reversed = append(reversed, back)
		}
	}
	return plan.NewReport(reversed, findings)
}
