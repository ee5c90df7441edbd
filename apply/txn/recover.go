package txn

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mcpm/plan/change"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/remedy"
)

// Recovered says what kind of unfinished transaction was undone.
type Recovered int

// The kinds of unfinished transaction.
const (
	RecoveredNothing Recovered = iota
	// RecoveredApply is an apply or a destroy. After it is undone, a rollback has nothing more to do.
	RecoveredApply
	// RecoveredOther is a rollback, or a write of the lock alone.
	RecoveredOther
)

// Recover undoes any transaction that did not finish. It can itself be interrupted and repeated.
func (wr *Writer) Recover(ctx context.Context) (Recovered, error) {
	ownJournal := wr.checkout.JournalPath()
	// Undo other checkouts' journals first. Checkouts share files, so undoing those journals later could also undo
	// this checkout's work.
	for _, path := range wr.checkout.Home.Journals() {
		if path != ownJournal {
			_, _ = wr.undoJournal(ctx, path) // A failure is reported in that journal's own checkout.
		}
	}
	return wr.undoJournal(ctx, ownJournal)
}

// undoJournal undoes the transaction whose journal is at path, if there is one, and then deletes the journal.
func (wr *Writer) undoJournal(ctx context.Context, path string) (Recovered, error) {
	unfinished, err := wr.loadJournal(path)
	if err != nil || unfinished == nil {
		return RecoveredNothing, err
	}
	var failures []error
	var madeDirs []string
	// Restore the other files even if one of them fails.
	for _, step := range slices.Backward(unfinished.Steps) {
		madeDirs = append(madeDirs, step.MadeDirs...)
		failures = append(failures, wr.undoStep(ctx, step, unfinished.Tag))
	}
	err = errors.Join(failures...)
	if err == nil {
		disk.RemoveEmptyDirs(madeDirs)
		err = disk.Remove(path)
	}
	if err != nil {
		return RecoveredNothing, remedy.With(fmt.Errorf("the unfinished apply could not be undone: %w", err),
			"\"mcpm apply\" or \"mcpm rollback\" tries again")
	}
	if len(unfinished.Changes) == 0 {
		return RecoveredOther, nil
	}
	return RecoveredApply, nil
}

// undoStep removes the files that a step has staged, and restores the real file if the step replaced it. tag is the
// part of a staged file's name that identifies the transaction.
func (wr *Writer) undoStep(ctx context.Context, step step, tag string) error {
	// If the staged file is still there, the real file was never replaced and need not be read.
	neverRenamed := disk.Exists(disk.StagedPath(step.Path, tag))
	undoTag := tag + "-undo"
	if err := errors.Join(disk.Unstage(step.Path, tag), disk.Unstage(step.Path, undoTag)); err != nil || neverRenamed {
		return err
	}
	undo, err := wr.undoWrite(step)
	if err != nil {
		return err
	}
	t := transaction{writes: []write{undo}, journal: journal{Tag: undoTag}, save: func(journal) error { return nil }}
	return t.run(ctx)
}

// undoWrite returns the write that restores the content from before a step. That write changes nothing if the step
// never happened.
func (wr *Writer) undoWrite(step step) (write, error) {
	base, err := disk.Read(step.Path)
	undo := write{base: base, role: step.Role, access: step.Access, render: step.undo}
	if step.Client != nil {
		undo.clientLock = wr.clientLock(step.Client.Dialect, step.Path)
	}
	return undo, err
}

// undo returns the content that undoes the step, given the file's current content. The step's role decides how.
func (s step) undo(current disk.Snapshot) (rendering, error) {
	restored := rendering{content: current.Content}
	var err error
	switch s.Role {
	case ownRole:
		restored.content, _ = s.UndoPatch.Apply(disk.Content{})
	case keptRole, wholeRole:
		if before, untouched := s.UndoPatch.Apply(current.Content); untouched {
			restored.content, restored.executable = before, s.WasExecutable
		}
	case clientRole:
		restored, err = s.undoEntries(current)
	}
	restored.dirsToPrune = s.MadeDirs
	return restored, err
}

// undoEntries undoes a step in a client's file: byte for byte if nobody has written the file since, and otherwise entry
// by entry.
func (s step) undoEntries(current disk.Snapshot) (rendering, error) {
	file, err := s.Client.Parse(current)
	if err != nil {
		return rendering{}, err
	}
	edits := s.Client.reversals(file)
	next := file
	if before, untouched := s.UndoPatch.Apply(current.Content); untouched {
		next, err = s.Client.Parse(disk.Snapshot{Path: s.Path, Content: before})
	} else if len(edits) > 0 {
		origin := state.Origin{CreatedFile: !s.UndoPatch.Exists, CreatedRoot: s.Client.MadeRoot}
		next, err = applyEdits(change.File{Dialect: s.Client.Dialect, Origin: origin}, file, edits)
	}
	if err != nil {
		return rendering{}, err
	}
	return clientRendering(s.Client.Dialect, file, next, edits), nil
}

// reversals returns the edits that undo the entries which are still as the step left them. Any other entry was never
// written, or has been changed by someone since.
func (c *clientStep) reversals(file state.ClientFile) []clients.Edit {
	var edits []clients.Edit
	for _, entry := range c.Entries {
		if !file.EntryEquals(entry.Name, entry.After) {
			continue
		}
		edit := clients.Edit{Name: entry.Name, Fragment: string(entry.Fragment)}
		if entry.Fragment == nil {
			edit.Entry = entry.Before
		}
		edits = append(edits, edit)
	}
	return edits
}
