package txn

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"mcpm/plan/change"
	"mcpm/providers/disk"
	"mcpm/spec/remedy"
)

// maxAttempts limits how often a file is rendered again because its client has rewritten it.
const maxAttempts = 5

// write is the change to one file in a transaction.
type write struct {
	// base is the file as it was when the new content was rendered.
	base   disk.Snapshot
	role   role
	access disk.Access
	// clientLock is the folder that the client creates to lock the file, if it does.
	clientLock clientLock
	// folder, if set, is a folder whose files belong together, such as a skill's. A rollback restores all of them or
	// none.
	folder string
	// render computes the new content from the current content. If the file changes before it is replaced, this write
	// and all later writes are rendered again.
	render func(current disk.Snapshot) (rendering, error)
	rendering
	// madeDirs lists the folders that staging the file will create.
	madeDirs []string
}

// rendering is the result of computing a write from a file's current content.
type rendering struct {
	content disk.Content
	// client is set for a client's file, and goes into the journal.
	client *clientStep
	// executable, if set, says whether the file must be executable. Otherwise an existing file keeps its mode.
	executable *bool
	// dirsToPrune lists the folders to remove at the end, if they are empty by then.
	dirsToPrune []string
}

func (w write) isNoOp() bool { return w.content.Equal(w.base.Content) && !w.changesMode() }

// changesMode reports whether the write sets or clears the file's executable bit. Windows has no such bit.
func (w write) changesMode() bool {
	return runtime.GOOS != "windows" && w.content.Exists && w.executable != nil && *w.executable != w.base.Executable()
}

// stage writes the new content to a temporary file next to the real one, with the right mode.
func (w write) stage(tag string) error {
	if err := disk.Stage(w.base, w.content.Data, w.access, tag); err != nil || !w.changesMode() {
		return err
	}
	staged := disk.StagedPath(w.base.Path, tag)
	info, err := os.Stat(staged)
	if err != nil {
		return err
	}
	const readBits, executeBits = 0o444, 0o111
	mode := info.Mode() &^ executeBits
	if *w.executable {
		mode |= mode & readBits >> 2 // Whoever may read the file may also run it.
	}
	return os.Chmod(staged, mode)
}

// transaction renames a set of files into place.
type transaction struct {
	writes  []write
	journal journal
	// save writes the journal to disk. No file is touched before that.
	save func(journal) error
}

// transact makes all the writes or none. changes holds the plan's changes for an apply or a destroy, whose journal is
// kept for a rollback. It is empty for any other transaction, whose journal is deleted.
func (wr *Writer) transact(ctx context.Context, writes []write, changes []change.Change) error {
	checkout := wr.checkout
	t := transaction{writes: writes, journal: journal{Tag: rand.Text()[:8], Changes: changes}, save: wr.saveJournal}
	err := t.run(ctx)
	switch {
	case err != nil:
	// Here Interrupted only means that this transaction wrote a journal.
	case len(changes) > 0 && checkout.Interrupted():
		err = disk.Rename(checkout.JournalPath(), checkout.UndoPath())
	default:
		err = disk.Remove(checkout.JournalPath())
	}
	if err == nil {
		t.removeEmptyDirs()
		return nil
	}
	if _, undoErr := wr.Recover(context.WithoutCancel(ctx)); undoErr != nil {
		return fmt.Errorf("%w\n%w", err, undoErr)
	}
	return remedy.With(err, "Nothing was changed")
}

// run stages all the writes, and then replaces the files in order. It undoes nothing if it fails.
func (t *transaction) run(ctx context.Context) error {
	for i := range t.writes {
		t.writes[i].madeDirs = disk.MissingDirs(t.writes[i].base.Path)
	}
	if err := t.prepare(0); err != nil {
		return err
	}
	for i := range t.writes {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := t.commit(ctx, i); err != nil {
			return err
		}
	}
	return nil
}

// prepare renders, journals and stages the writes, starting at the given index.
func (t *transaction) prepare(first int) error {
	t.journal.Steps = t.journal.Steps[:first]
	for i := first; i < len(t.writes); i++ {
		w := &t.writes[i]
		var err error
		w.rendering, err = w.render(w.base)
		if err != nil {
			return err
		}
		if err := w.checkWritable(); err != nil {
			return err
		}
		t.journal.Steps = append(t.journal.Steps, w.step())
	}
	if !slices.ContainsFunc(t.writes, func(w write) bool { return !w.isNoOp() }) {
		return nil
	}
	if err := t.save(t.journal); err != nil {
		return err
	}
	for _, w := range t.writes[first:] {
		if w.isNoOp() || !w.content.Exists {
			continue
		}
		if err := w.stage(t.journal.Tag); err != nil {
			return WriteError(w.base.Path, err)
		}
	}
	return nil
}

// checkWritable fails if the file's path has gained a symlink, if the file is read-only, or if it would grow too large.
func (w write) checkWritable() error {
	if w.isNoOp() {
		return nil
	}
	// The plan resolved and checked this path. A symlink that has appeared since then was never checked.
	if resolved, err := disk.Resolve(w.base.Path); err != nil || resolved != w.base.Path {
		return errors.Join(err, changedError(w.base.Path))
	}
	if w.base.ReadOnly() {
		return readOnlyError(w.base.Path)
	}
	if len(w.content.Data) > disk.MaxFileSize {
		return remedy.With(fmt.Errorf("%s would grow past %d MiB, %w", w.base.Path, disk.MaxFileSize>>20, disk.ErrTooLarge),
			"Make it smaller, then try again")
	}
	return nil
}

// commit reads the file again and replaces it. If the file has changed since it was rendered, commit first renders
// it again.
func (t *transaction) commit(ctx context.Context, i int) error {
	w := &t.writes[i]
	if w.clientLock.path != "" && !w.isNoOp() {
		release, err := w.clientLock.take(ctx)
		if err != nil {
			return err
		}
		defer release()
	}
	for range maxAttempts {
		current, err := w.base.Refresh()
		if err != nil {
			return err
		}
		if current.Equal(w.base.Content) {
			if err := w.replace(current, t.journal.Tag); !errors.Is(err, disk.ErrChanged) {
				return err
			}
			current, err = disk.Read(current.Path)
			if err != nil {
				return err
			}
		}
		w.base = current
		if err := t.prepare(i); err != nil {
			return err
		}
	}
	return remedy.With(fmt.Errorf("another program keeps rewriting %s", w.base.Path), "Close it, then try again")
}

// replace renames the staged file into place, or removes the file, provided that the file still has the content in
// current.
func (w write) replace(current disk.Snapshot, tag string) error {
	var err error
	switch {
	case w.isNoOp():
		err = disk.Unstage(current.Path, tag)
	case w.content.Exists:
		err = disk.ReplaceIfUnchanged(current, tag)
	default:
		err = disk.Unstage(current.Path, tag)
		if err == nil {
			err = disk.RemoveIfUnchanged(current, tag)
		}
	}
	if err != nil {
		return WriteError(w.base.Path, err)
	}
	return nil
}

func (t *transaction) removeEmptyDirs() {
	var dirs []string
	for _, w := range t.writes {
		dirs = append(dirs, w.dirsToPrune...)
	}
	disk.RemoveEmptyDirs(dirs)
}

// WriteError returns the error for a file that could not be written, with advice for the user.
func WriteError(path string, err error) error {
	return disk.Advise(fmt.Errorf("cannot write %s: %w", path, err))
}

func readOnlyError(path string) error {
	return remedy.With(fmt.Errorf("%s is read-only", path), "Make it writable, then try again")
}

func changedError(what string) error {
	return remedy.With(fmt.Errorf("%s changed after the plan was made", what), "Run the command again to see a new plan")
}
