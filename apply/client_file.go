package apply

import (
	"fmt"
	"maps"
	"slices"

	"mcpm/plan"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/remedy"
)

// clientWrite makes all the edits to one file. Rendering it fills in what the
// record must know to undo them one day: adopted entries and the file's origin.
func (s *Session) clientWrite(change plan.FileChange, record state.Record) write {
	planned := change.File.Snapshot
	change.Origin.MadeDirs = slices.Concat(change.Origin.MadeDirs, disk.MissingDirs(planned.Path))
	access := disk.Private
	if change.InRepo {
		access = disk.Shared
	}
	return write{
		base:       planned,
		role:       clientRole,
		access:     access,
		clientLock: s.clientLockPath(change.Dialect, planned.Path),
		render: func(now disk.Snapshot) (rendering, error) {
			file, err := reread(change, now)
			if err != nil {
				return rendering{}, err
			}
			recorded, kept := record.Files[now.Path]
			edits, err := s.edits(change.Edits, file, recorded)
			if err != nil {
				return rendering{}, err
			}
			next, err := edit(change, file, edits)
			if err != nil {
				return rendering{}, err
			}
			if kept {
				recorded.Origin, err = s.origin(change.Origin, file, next.Snapshot.Content)
				record.Files[now.Path] = recorded
			} else {
				next = s.leave(change, file, next)
			}
			done := describe(change.Dialect, file, next, edits)
			done.vacated = change.Origin.MadeDirs
			return done, err
		},
	}
}

// reread accepts whatever the client has done to the file, except to the entries being changed.
func reread(change plan.FileChange, now disk.Snapshot) (state.ClientFile, error) {
	if now.Equal(change.File.Snapshot.Content) {
		return change.File, nil
	}
	file, err := change.Parse(now)
	if err != nil {
		return state.ClientFile{}, err
	}
	for _, edit := range change.Edits {
		if !file.Holds(edit.Name, change.File.Entry(edit.Name)) {
			return state.ClientFile{}, changedError(fmt.Sprintf("the entry %q in %s", edit.Name, now.Path))
		}
	}
	return file, nil
}

// edits seals into recorded each entry that is to be put back one day, and opens each that is put back now.
func (s *Session) edits(planned []plan.EntryEdit, file state.ClientFile, recorded state.File) ([]clients.Edit, error) {
	var edits []clients.Edit
	for _, want := range planned {
		if err := s.keepEntry(want, file, recorded); err != nil {
			return nil, err
		}
		if want.OnlyRecords() {
			continue
		}
		var fragment []byte
		if want.Restore != nil {
			var err error
			fragment, err = s.key.Open(want.Restore)
			if err != nil {
				return nil, remedy.With(fmt.Errorf("cannot put back the entry %q: %w", want.Name, err),
					"Or give that entry up: delete %s and run the command again", s.workspace.Checkout.RecordPath())
			}
		}
		edits = append(edits, clients.Edit{Name: want.Name, Entry: want.Value, Fragment: string(fragment), KeepKeys: true})
	}
	return edits, nil
}

func (s *Session) keepEntry(want plan.EntryEdit, file state.ClientFile, recorded state.File) error {
	if !want.Adopt && !want.SwitchOff {
		return nil
	}
	sealed, err := s.key.Seal([]byte(file.Document.Fragment(want.Name)))
	if want.Adopt {
		entry := recorded.Entries[want.Name]
		entry.Adopted = sealed
		recorded.Entries[want.Name] = entry
	} else {
		entry := recorded.Off[want.Name]
		entry.Removed = sealed
		recorded.Off[want.Name] = entry
	}
	return err
}

// edit returns the file after the edits, without what mcpm made only to hold entries that are gone.
func edit(change plan.FileChange, file state.ClientFile, edits []clients.Edit) (state.ClientFile, error) {
	data, err := file.Document.Edit(edits, clients.EditOptions{
		DropEmptyRoot: change.Origin.MadeRoot, DropByteOrderMark: change.DropByteOrderMark,
	})
	if err != nil {
		return state.ClientFile{}, fmt.Errorf("cannot edit %s: %w", file.Snapshot.Path, err)
	}
	next := disk.Snapshot{Path: file.Snapshot.Path, Content: disk.Present(data)}
	if change.Origin.MadeFile && file.Format.Blank(data) {
		next.Content = disk.Content{}
	}
	return change.Parse(next)
}

// leave returns a file that mcpm is done with: the very bytes that it found,
// if nobody else has written since and they mean the same as the edited ones.
func (s *Session) leave(change plan.FileChange, file, next state.ClientFile) state.ClientFile {
	if found, known := s.found(change.Origin, file.Snapshot.Content); known {
		original, err := change.Parse(disk.Snapshot{Path: file.Snapshot.Path, Content: found})
		if err == nil && maps.EqualFunc(original.Entries, next.Entries, clients.Entry.Equal) {
			return original
		}
	}
	return next
}

// found returns what mcpm first found, if written is exactly what it last wrote.
func (s *Session) found(origin state.Origin, written disk.Content) (disk.Content, bool) {
	if origin.Patch == nil {
		return disk.Content{}, false
	}
	// Without the patch the entries are still removed, only not always to the byte.
	patch, err := unseal[disk.Patch](s.key, origin.Patch)
	if err != nil {
		return disk.Content{}, false
	}
	return patch.Apply(written)
}

func (s *Session) origin(earlier state.Origin, file state.ClientFile, next disk.Content) (state.Origin, error) {
	found, known := s.found(earlier, file.Snapshot.Content)
	if !known {
		// Repairing drift can lead back to the bytes that the patch is for.
		found, known = s.found(earlier, next)
	}
	if !known {
		found = file.Snapshot.Content
	}
	patch, err := seal(s.key, disk.NewPatch(next, found))
	return state.Origin{
		MadeFile: earlier.MadeFile || !file.Snapshot.Exists,
		MadeRoot: earlier.MadeRoot || !file.Document.HasRoot(),
		MadeDirs: earlier.MadeDirs,
		Patch:    patch,
	}, err
}

// describe says how each edited entry goes from file to next.
func describe(dialect state.Dialect, file, next state.ClientFile, edits []clients.Edit) rendering {
	done := &clientStep{Dialect: dialect, MadeRoot: !file.Document.HasRoot()}
	for _, edit := range edits {
		entry := entryStep{Name: edit.Name, Before: file.Entry(edit.Name), After: next.Entry(edit.Name)}
		if entry.Before != nil && !editsInPlace(edit, file, *entry.Before) {
			entry.Fragment = []byte(file.Document.Fragment(edit.Name))
		}
		done.Entries = append(done.Entries, entry)
	}
	return rendering{content: next.Snapshot.Content, client: done}
}

// editsInPlace reports whether writing before again undoes the edit, which
// keeps the keys that the client has added in between.
func editsInPlace(edit clients.Edit, file state.ClientFile, before clients.Entry) bool {
	if edit.Entry == nil || edit.Fragment != "" || before.Malformed || before.Cwd != "" || before.Event != "" ||
		before.URL != edit.Entry.URL {
		return false
	}
	fitted, err := file.Format.Fit(before)
	return err == nil && fitted.Equal(before)
}
