package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mcpm/plan"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/remedy"
)

// Rollback is the way back to before the last apply.
type Rollback struct {
	plan.Report
	Stack  string
	writes []write
}

// place is one entry in one file.
type place struct{ path, name string }

// spared says why a rollback leaves entries as they are.
type spared struct {
	// edited holds those that someone has changed since the apply.
	edited map[place]bool
	// shared holds, for those that another checkout has come to rely on, its root.
	shared map[place]string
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
		return Rollback{}, remedy.With(errors.New("there is no apply to roll back in this checkout"),
			"Only the last apply can be undone, and only once. \"mcpm destroy\" removes all entries")
	}

	now, err := s.workspace.Checkout.Record()
	if err != nil {
		return Rollback{}, err
	}
	var earlier state.Record
	var writes []write
	left := spared{edited: map[place]bool{}, shared: map[place]string{}}
	for _, step := range last.Steps {
		var undo write
		switch step.Role {
		case lockRole:
			continue
		case clientRole:
			undo, err = s.rollBackEntries(step, left)
		case ownRole:
			// The record's step is the last, so left is complete.
			earlier, err = left.earlierRecord(step, now)
			if err == nil {
				undo, err = ownWrite(step.Path, func() (disk.Content, error) { return recordContent(earlier) })
			}
		}
		if err != nil {
			return Rollback{}, err
		}
		writes = append(writes, undo)
	}
	forget, err := ownWrite(path, func() (disk.Content, error) { return disk.Content{}, nil })
	report := left.reverse(last.Changes)
	for i, change := range report.Changes {
		if change.Address.Kind() == addr.KindConfine {
			report.Changes[i].Wider = plan.Wider(now, earlier, change.Address.Name())
		}
	}
	forbidden, unreadable := s.workspace.Forbidden(earlier, report.Changes)
	report.Findings = append(report.Findings, forbidden...)
	return Rollback{Report: report, Stack: now.Stack, writes: append(writes, forget)}, errors.Join(err, unreadable)
}

// Rollback carries a rollback out, completely or not at all.
func (s *Session) Rollback(ctx context.Context, rollback Rollback) error {
	if err := s.transact(ctx, rollback.writes, nil); err != nil {
		return err
	}
	record, err := s.workspace.Checkout.Record()
	s.forgetFailedStarts(rollback.Changes, record)
	return err
}

func (s *Session) rollBackEntries(step step, left spared) (write, error) {
	now, err := disk.Read(step.Path)
	if err != nil {
		return write{}, err
	}
	file, err := step.Client.Parse(now)
	if err != nil {
		return write{}, err
	}
	claims := s.workspace.Claims([]string{step.Path})[step.Path]
	step.Client.Entries = slices.DeleteFunc(step.Client.Entries, func(entry entryStep) bool {
		here := place{step.Path, entry.Name}
		claim := claims.On(entry.Name, file.Entry(entry.Name))
		if claim != nil && !claim.Abandoned && file.Holds(entry.Name, &claim.Value) {
			// The file's earlier bytes would not have this entry.
			left.shared[here], step.Back.From = claim.Root, "none"
			return true
		}
		left.edited[here] = !file.Holds(entry.Name, entry.After)
		return false
	})
	return s.undoWrite(step)
}

// earlierRecord is the record from before the apply. It keeps the entries that
// were edited since, which are still mcpm's to remove and may hold an adopted one.
func (left spared) earlierRecord(step step, now state.Record) (state.Record, error) {
	before, _ := step.Back.Apply(disk.Content{})
	earlier, err := state.RecordFormat.Decode(disk.Snapshot{Path: step.Path, Content: before})
	if err != nil {
		return state.Record{}, err
	}
	if earlier.Files == nil {
		earlier.Files = map[string]state.File{}
	}
	if !before.Exists {
		earlier = state.NewRecord(now.Root, now.Stack)
	}
	for here, edited := range left.edited {
		file := now.Files[here.path]
		entry, recorded := file.Entries[here.name]
		if _, older := earlier.Files[here.path].Entries[here.name]; !edited || !recorded || older {
			continue
		}
		if _, known := earlier.Files[here.path]; !known {
			file.Entries = map[string]state.Entry{}
			earlier.Files[here.path] = file
		}
		earlier.Files[here.path].Entries[here.name] = entry
	}
	return earlier, nil
}

func (left spared) reverse(changes []plan.Change) plan.Report {
	var reversed []plan.Change
	var findings []finding.Finding
	for _, change := range slices.Backward(changes) {
		here := place{change.File(), change.Address.EntryName()}
		found := finding.Finding{Address: change.Address}
		switch back, undoable := change.Reverse(); {
		case left.shared[here] != "":
			findings = append(findings, plan.SharedEntry(change.Address, left.shared[here]))
		case left.edited[here]:
			found.Rule, found.Severity = finding.EntryChanged, finding.Warning
			found.Message = fmt.Sprintf("%s was changed after the last apply, and stays as it is", change.Address)
			found.Remedy = `Edit it in ` + here.path + `, or run "mcpm apply" or "mcpm destroy".`
			findings = append(findings, found)
		case undoable:
			reversed = append(reversed, back)
		}
	}
	return plan.NewReport(reversed, findings)
}
