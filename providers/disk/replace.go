package disk

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// ErrChanged means that another program wrote a file after the snapshot was taken. That program's content is left
// in place.
var ErrChanged = errors.New("another program has written it")

// asidePath returns the temporary name that a file has while it is compared with its snapshot.
func asidePath(path, tag string) string { return StagedPath(path, tag+"-aside") }

// ReplaceIfUnchanged replaces the snapshot's file with the file that [Stage] wrote under the same tag, or returns
// [ErrChanged].
//
// A check followed by a rename would lose a write that came between the two. The function therefore swaps the two
// files atomically, checks the old file afterwards, and swaps back if that file has changed.
func ReplaceIfUnchanged(snapshot Snapshot, tag string) error {
	if err := checkpoint("rename", snapshot.Path); err != nil {
		return err
	}
	// The staged file is renamed before the swap. A file that still has the staged name after a crash is then known
	// never to have replaced the original.
	aside := asidePath(snapshot.Path, tag)
	if err := Move(StagedPath(snapshot.Path, tag), aside); err != nil {
		return err
	}
	if snapshot.Exists && hasHardLinks(snapshot.info) {
		return cleanUpAside(aside, overwrite(snapshot, aside, tag))
	}
	move := exchange
	if !snapshot.Exists {
		move = renameNoReplace
	}
	err := move(aside, snapshot.Path)
	switch {
	case errors.Is(err, fs.ErrExist), errors.Is(err, fs.ErrNotExist):
		err = ErrChanged
	case errors.Is(err, syscall.EBUSY): // The file is a mount point.
		err = overwrite(snapshot, aside, tag)
	case err != nil:
		// Windows and some network drives cannot swap files, so the file is checked and then replaced by a plain rename.
		// The check waits until no writer has the file open, because that writer could save just before the rename.
		err = retryInUse(func() error {
			if err := checkNoWriter(snapshot.Path); err != nil {
				return err
			}
			if Exists(snapshot.Path) && (!snapshot.Exists || !snapshot.isUnchangedAt(snapshot.Path)) {
				return ErrChanged
			}
			return os.Rename(aside, snapshot.Path)
		}, snapshot.Path)
	case snapshot.Exists && !snapshot.isUnchangedAt(aside):
		err = exchange(aside, snapshot.Path)
		if err == nil {
			err = ErrChanged
		}
	}
	return cleanUpAside(aside, err)
}

// RemoveIfUnchanged deletes the snapshot's file or, like [ReplaceIfUnchanged], returns [ErrChanged].
func RemoveIfUnchanged(snapshot Snapshot, tag string) error {
	if err := checkpoint("remove", snapshot.Path); err != nil {
		return err
	}
	aside := asidePath(snapshot.Path, tag)
	err := Move(snapshot.Path, aside)
	if errors.Is(err, fs.ErrNotExist) {
		err = ErrChanged
	} else if err == nil && !snapshot.isUnchangedAt(aside) {
		err = Move(aside, snapshot.Path)
		if err == nil {
			err = ErrChanged
		}
	}
	return cleanUpAside(aside, err)
}

// cleanUpAside removes the temporary file at aside if it is still there, and returns outcome unless the removal
// fails.
func cleanUpAside(aside string, outcome error) error {
	if !Exists(aside) {
		syncDir(aside)
	} else if err := Remove(aside); err != nil {
		return err
	}
	return outcome
}

// isUnchangedAt reports whether the file at path is the snapshot's file, unmodified. It ignores ctime, which a
// rename changes.
func (s Snapshot) isUnchangedAt(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && os.SameFile(info, s.info) && info.Size() == s.info.Size() &&
		info.ModTime().Equal(s.info.ModTime())
}

// Unstage removes the temporary files that [Stage], [ReplaceIfUnchanged] and [RemoveIfUnchanged] may have left next
// to a file.
func Unstage(path, tag string) error {
	return errors.Join(repairOverwrite(path, tag), Remove(asidePath(path, tag)), Remove(StagedPath(path, tag)))
}
