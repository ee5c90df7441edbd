package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mcpm/plan"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/remedy"
)

// Settled is the kind of unfinished work that was undone.
type Settled int

// The kinds of unfinished work.
const (
	SettledNothing Settled = iota
	// SettledApply is an apply or a destroy, whose undoing is all that a rollback is asked for.
	SettledApply
	// SettledOther is a rollback, or a write of the lock alone.
	SettledOther
)

// Settle undoes a transaction that did not end. It can itself be interrupted and repeated.
func (s *Session) Settle(ctx context.Context) (Settled, error) {
	own := s.workspace.Checkout.JournalPath()
	// Checkouts share files, so undoing another's later could undo this one's work with it.
	for _, path := range s.workspace.Home.Journals() {
		if path != own {
			_, _ = s.settle(ctx, path) // What fails here is reported in its own checkout.
		}
	}
	return s.settle(ctx, own)
}

func (s *Session) settle(ctx context.Context, path string) (Settled, error) {
	open, err := s.loadJournal(path)
	if err != nil || open == nil {
		return SettledNothing, err
	}
	var failures []error
	var madeDirs []string
	// One file that cannot be put back is no reason to leave the others.
	for _, step := range slices.Backward(open.Steps) {
		madeDirs = append(madeDirs, step.MadeDirs...)
		failures = append(failures, s.settleStep(ctx, step, open.Tag))
	}
	err = errors.Join(failures...)
	if err == nil {
		disk.Prune(madeDirs)
		err = disk.Remove(path)
	}
	if err != nil {
		return SettledNothing, remedy.With(fmt.Errorf("the unfinished apply could not be undone: %w", err),
			"\"mcpm apply\" or \"mcpm rollback\" goes on from here")
	}
	if len(open.Changes) == 0 {
		return SettledOther, nil
	}
	return SettledApply, nil
}

func (s *Session) settleStep(ctx context.Context, step step, tag string) error {
	// What is still staged was never renamed, so the file needs no look, and need not even parse.
	neverRenamed := disk.Exists(disk.StagedPath(step.Path, tag))
	undoTag := tag + "-undo"
	if err := errors.Join(disk.Unstage(step.Path, tag), disk.Unstage(step.Path, undoTag)); err != nil || neverRenamed {
		return err
	}
	undo, err := s.undoWrite(step)
	if err != nil {
		return err
	}
	alone := transaction{writes: []write{undo}, journal: journal{Tag: undoTag}, save: func(journal) error { return nil }}
	return alone.run(ctx)
}

// undoWrite puts back what a step replaced, and is idle where the step never happened.
func (s *Session) undoWrite(step step) (write, error) {
	base, err := disk.Read(step.Path)
	undo := write{base: base, role: step.Role, access: step.Access, render: step.undo}
	if step.Client != nil {
		undo.clientLock = s.clientLockPath(step.Client.Dialect, step.Path)
	}
	return undo, err
}

func (s step) undo(now disk.Snapshot) (rendering, error) {
	back := rendering{content: now.Content}
	var err error
	switch s.Role {
	case ownRole:
		back.content, _ = s.Back.Apply(disk.Content{})
	case lockRole:
		if before, untouched := s.Back.Apply(now.Content); untouched {
			back.content = before
		}
	case clientRole:
		back, err = s.undoEntries(now)
	}
	back.vacated = s.MadeDirs
	return back, err
}

func (s step) undoEntries(now disk.Snapshot) (rendering, error) {
	file, err := s.Client.Parse(now)
	if err != nil {
		return rendering{}, err
	}
	edits := s.Client.reversals(file)
	next := file
	if before, untouched := s.Back.Apply(now.Content); untouched {
		next, err = s.Client.Parse(disk.Snapshot{Path: s.Path, Content: before})
	} else if len(edits) > 0 {
		origin := state.Origin{MadeFile: !s.Back.Exists, MadeRoot: s.Client.MadeRoot}
		next, err = edit(plan.FileChange{Dialect: s.Client.Dialect, Origin: origin}, file, edits)
	}
	if err != nil {
		return rendering{}, err
	}
	return describe(s.Client.Dialect, file, next, edits), nil
}

// reversals covers the entries that are still as the step left them. Any other
// was never written, or is someone's later work.
func (c *clientStep) reversals(file state.ClientFile) []clients.Edit {
	var edits []clients.Edit
	for _, entry := range c.Entries {
		if !file.Holds(entry.Name, entry.After) {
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
