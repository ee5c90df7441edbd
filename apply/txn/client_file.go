package txn

import (
	"fmt"
	"maps"
	"slices"

	"mcpm/plan/change"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/remedy"
)

// clientWrite returns the write that makes all the edits to one client file. Rendering the write also stores the
// adopted entries and the file's original state in the record, so that the edits can be undone later.
func (wr *Writer) clientWrite(planned change.File, record state.Record) write {
	base := planned.Current.Snapshot
	planned.Origin.CreatedDirs = slices.Concat(planned.Origin.CreatedDirs, disk.MissingDirs(base.Path))
	access := disk.Private
	if planned.InRepo {
		access = disk.Shared
	}
	return write{
		base:       base,
		role:       clientRole,
		access:     access,
		clientLock: wr.clientLock(planned.Dialect, base.Path),
		render: func(current disk.Snapshot) (rendering, error) {
			file, err := reread(planned, current)
			if err != nil {
				return rendering{}, err
			}
			recorded, stillManaged := record.Files[current.Path]
			edits, err := wr.resolveEdits(planned.Edits, file, recorded)
			if err != nil {
				return rendering{}, err
			}
			next, err := applyEdits(planned, file, edits)
			if err != nil {
				return rendering{}, err
			}
			if stillManaged {
				recorded.Origin, err = wr.nextOrigin(planned.Origin, file, next.Snapshot.Content)
				record.Files[current.Path] = recorded
			} else {
				next = wr.restoreOriginal(planned, file, next)
			}
			rendered := clientRendering(planned.Dialect, file, next, edits)
			rendered.dirsToPrune = planned.Origin.CreatedDirs
			return rendered, err
		},
	}
}

// reread parses the file's current content. It fails if an entry that the plan edits has changed since the plan was
// made. Any other change is accepted.
func reread(planned change.File, current disk.Snapshot) (state.ClientFile, error) {
	if current.Equal(planned.Current.Snapshot.Content) {
		return planned.Current, nil
	}
	file, err := planned.Parse(current)
	if err != nil {
		return state.ClientFile{}, err
	}
	for _, edit := range planned.Edits {
		if !file.EntryEquals(edit.Name, planned.Current.Entry(edit.Name)) {
			return state.ClientFile{}, changedError(fmt.Sprintf("the entry %q in %s", edit.Name, current.Path))
		}
	}
	return file, nil
}

// resolveEdits converts the planned edits to file edits. It saves each entry that must be restored later in the
// record, and decrypts each saved entry that is restored now.
func (wr *Writer) resolveEdits(
	planned []change.Edit, file state.ClientFile, recorded state.File,
) ([]clients.Edit, error) {
	var edits []clients.Edit
	for _, edit := range planned {
		if err := wr.saveEntry(edit, file, recorded); err != nil {
			return nil, err
		}
		if edit.ChangesOnlyRecord() {
			continue
		}
		var fragment []byte
		if edit.Restore != nil {
			var err error
			fragment, err = wr.key.Open(edit.Restore)
			if err != nil {
				return nil, remedy.With(fmt.Errorf("cannot put back the entry %q: %w", edit.Name, err),
					"Or give that entry up: delete %s and run the command again", wr.checkout.RecordPath())
			}
		}
		edits = append(edits, clients.Edit{Name: edit.Name, Entry: edit.Value, Fragment: string(fragment), KeepKeys: true})
	}
	return edits, nil
}

// saveEntry stores the encrypted text of an entry that mcpm adopts or switches off in the record.
func (wr *Writer) saveEntry(edit change.Edit, file state.ClientFile, recorded state.File) error {
	if !edit.Adopt && !edit.SwitchOff {
		return nil
	}
	sealed, err := wr.key.Seal([]byte(file.Document.Fragment(edit.Name)))
	if edit.Adopt {
		entry := recorded.Entries[edit.Name]
		entry.Adopted = sealed
		recorded.Entries[edit.Name] = entry
	} else {
		entry := recorded.DisabledEntries[edit.Name]
		entry.Removed = sealed
		recorded.DisabledEntries[edit.Name] = entry
	}
	return err
}

// applyEdits returns the file after the edits. If no entry remains, it also removes the root key or the file,
// provided that mcpm created it.
func applyEdits(planned change.File, file state.ClientFile, edits []clients.Edit) (state.ClientFile, error) {
	data, err := file.Document.Edit(edits, clients.EditOptions{
		DropEmptyRoot: planned.Origin.CreatedRoot, DropByteOrderMark: planned.DropByteOrderMark,
	})
	if err != nil {
		return state.ClientFile{}, fmt.Errorf("cannot edit %s: %w", file.Snapshot.Path, err)
	}
	next := disk.Snapshot{Path: file.Snapshot.Path, Content: disk.Present(data)}
	if planned.Origin.CreatedFile && file.Format.IsBlank(data) {
		next.Content = disk.Content{}
	}
	return planned.Parse(next)
}

// restoreOriginal is called for a file from which mcpm's last entry was removed. It returns the file's original
// bytes if nobody else has written the file since and those bytes have the same entries as next. Otherwise it
// returns next.
func (wr *Writer) restoreOriginal(planned change.File, file, next state.ClientFile) state.ClientFile {
	if content, known := wr.originalContent(planned.Origin, file.Snapshot.Content); known {
		original, err := planned.Parse(disk.Snapshot{Path: file.Snapshot.Path, Content: content})
		if err == nil && maps.EqualFunc(original.Entries, next.Entries, clients.Entry.Equal) {
			return original
		}
	}
	return next
}

// originalContent returns the file's content from before mcpm first edited it. It succeeds only if written is
// exactly the content that mcpm last wrote.
func (wr *Writer) originalContent(origin state.Origin, written disk.Content) (disk.Content, bool) {
	if origin.Patch == nil {
		return disk.Content{}, false
	}
	// Without the patch the entries are still removed, but the file's layout may differ from the original.
	patch, err := unseal[disk.Patch](wr.key, origin.Patch)
	if err != nil {
		return disk.Content{}, false
	}
	return patch.Apply(written)
}

// nextOrigin returns what the record must hold to restore a file's original state once next has been written.
func (wr *Writer) nextOrigin(earlier state.Origin, file state.ClientFile, next disk.Content) (state.Origin, error) {
	original, known := wr.originalContent(earlier, file.Snapshot.Content)
	if !known {
		// Repairing drift can restore the content that mcpm last wrote, so the patch may apply to next instead.
		original, known = wr.originalContent(earlier, next)
	}
	if !known {
		original = file.Snapshot.Content
	}
	patch, err := seal(wr.key, disk.NewPatch(next, original))
	return state.Origin{
		CreatedFile: earlier.CreatedFile || !file.Snapshot.Exists,
		CreatedRoot: earlier.CreatedRoot || !file.Document.HasRoot(),
		CreatedDirs: earlier.CreatedDirs,
		Patch:       patch,
	}, err
}

// clientRendering returns the new content, and the journal's record of each edited entry.
func clientRendering(dialect state.Dialect, file, next state.ClientFile, edits []clients.Edit) rendering {
	undoData := &clientStep{Dialect: dialect, MadeRoot: !file.Document.HasRoot()}
	for _, edit := range edits {
		entry := entryStep{Name: edit.Name, Before: file.Entry(edit.Name), After: next.Entry(edit.Name)}
		if entry.Before != nil && !editsInPlace(edit, file, *entry.Before) {
			entry.Fragment = []byte(file.Document.Fragment(edit.Name))
		}
		undoData.Entries = append(undoData.Entries, entry)
	}
	return rendering{content: next.Snapshot.Content, client: undoData}
}

// editsInPlace reports whether writing the earlier entry again undoes the edit. Undoing it that way keeps any keys
// that the client has added since.
func editsInPlace(edit clients.Edit, file state.ClientFile, before clients.Entry) bool {
	if edit.Entry == nil || edit.Fragment != "" || before.Malformed || before.Cwd != "" ||
		clients.IsSetting(edit.Name) || before.URL != edit.Entry.URL {
		return false
	}
	normalized, err := file.Format.Normalize(before)
	return err == nil && normalized.Equal(before)
}
