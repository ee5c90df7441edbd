package txn

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"mcpm/plan/change"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/remedy"
)

// EntryKey identifies one entry in one file. Name is empty for a file or folder that is managed as a whole.
type EntryKey struct{ Path, Name string }

// Rollback holds the writes that restore the state from before the last apply.
type Rollback struct {
	// Changes are the last apply's changes. The caller must decode their Before and After objects.
	Changes []change.Change
	// Current and Earlier are the applied records before and after the rollback.
	Current, Earlier state.Record
	// Edited holds the entries that are not rolled back, because someone has changed them since the apply.
	Edited map[EntryKey]bool
	// Shared maps each entry that another checkout now uses to that checkout's root. These entries are not rolled
	// back either.
	Shared map[EntryKey]string

	writes []write
}

// An OwnerLookup finds the other checkouts that use a file's entries. The function that it returns takes an entry's
// name, and gives the root of another checkout that uses the entry, or "".
type OwnerLookup func(file state.ClientFile) func(name string) string

// PlanRollback works out how to undo the last apply. It leaves the lock unchanged, because git manages that.
func (wr *Writer) PlanRollback(otherOwner OwnerLookup) (Rollback, error) {
	path := wr.checkout.UndoPath()
	last, err := wr.loadJournal(path)
	if err != nil {
		return Rollback{}, err
	}
	if last == nil {
		return Rollback{}, remedy.With(errors.New("there is no apply to roll back in this checkout"),
			`Only the last apply can be undone, and only once. "mcpm destroy" removes all entries`)
	}
	r := Rollback{Changes: last.Changes, Edited: map[EntryKey]bool{}, Shared: map[EntryKey]string{}}
	r.Current, err = wr.checkout.Record()
	if err != nil {
		return Rollback{}, err
	}
	for _, step := range last.Steps {
		var undo write
		switch step.Role {
		case keptRole:
			continue
		case wholeRole:
			undo, err = wr.undoWrite(step)
			_, untouched := step.UndoPatch.Apply(undo.base.Content)
			key := EntryKey{Path: cmp.Or(step.Folder, step.Path)}
			r.Edited[key], undo.folder = r.Edited[key] || !untouched, step.Folder
		case clientRole:
			undo, err = wr.rollBackEntries(step, r, otherOwner)
		case ownRole:
			// The record's step is the last one, so Edited is complete by now.
			r.Earlier, err = r.earlierRecord(step)
			if err == nil {
				undo, err = ownWrite(step.Path, func() (disk.Content, error) { return recordContent(r.Earlier) })
			}
		}
		if err != nil {
			return Rollback{}, err
		}
		r.writes = append(r.writes, undo)
	}
	// A folder in which someone has edited any file is left alone as a whole.
	r.writes = slices.DeleteFunc(r.writes, func(w write) bool { return r.Edited[EntryKey{Path: w.folder}] })
	removeJournal, err := ownWrite(path, func() (disk.Content, error) { return disk.Content{}, nil })
	r.writes = append(r.writes, removeJournal)
	return r, err
}

// CommitRollback makes all of a rollback's writes, or none of them.
func (wr *Writer) CommitRollback(ctx context.Context, r Rollback) error {
	return wr.transact(ctx, r.writes, nil)
}

// rollBackEntries returns the write that undoes a step in a client's file. It adds the entries that are not rolled
// back to r.Shared and r.Edited.
func (wr *Writer) rollBackEntries(step step, r Rollback, otherOwner OwnerLookup) (write, error) {
	current, err := disk.Read(step.Path)
	if err != nil {
		return write{}, err
	}
	file, err := step.Client.Parse(current)
	if err != nil {
		return write{}, err
	}
	ownerOf := otherOwner(file)
	step.Client.Entries = slices.DeleteFunc(step.Client.Entries, func(entry entryStep) bool {
		key := EntryKey{step.Path, entry.Name}
		if root := ownerOf(entry.Name); root != "" {
			// Restoring the whole file would drop this entry, so invalidate the patch to force an undo entry by entry.
			r.Shared[key], step.UndoPatch.From = root, "none"
			return true
		}
		r.Edited[key] = !file.EntryEquals(entry.Name, entry.After)
		return false
	})
	return wr.undoWrite(step)
}

// earlierRecord returns the record from before the apply, plus the entries that were edited since. mcpm must still
// be able to remove those entries, and to restore any entry that they replaced.
func (r Rollback) earlierRecord(step step) (state.Record, error) {
	before, _ := step.UndoPatch.Apply(disk.Content{})
	earlier, err := state.RecordFormat.Decode(disk.Snapshot{Path: step.Path, Content: before})
	if err != nil {
		return state.Record{}, err
	}
	if earlier.Files == nil {
		earlier.Files = map[string]state.File{}
	}
	if !before.Exists {
		earlier = state.NewRecord(r.Current.Root, r.Current.Stack)
	}
	for key, edited := range r.Edited {
		if edited {
			earlier.KeepFolder(r.Current, key.Path)
		}
		file := r.Current.Files[key.Path]
		entry, recorded := file.Entries[key.Name]
		if _, wasRecorded := earlier.Files[key.Path].Entries[key.Name]; !edited || !recorded || wasRecorded {
			continue
		}
		if _, known := earlier.Files[key.Path]; !known {
			file.Entries = map[string]state.Entry{}
			earlier.Files[key.Path] = file
		}
		earlier.Files[key.Path].Entries[key.Name] = entry
	}
	return earlier, nil
}
