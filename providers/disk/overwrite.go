package disk

import (
	"bytes"
	"errors"
	"os"
)

// overwrite copies the file at stagedPath into the snapshot's file, in place. It is for a file that a rename cannot
// replace, because the file is a mount point or has other hard links.
//
// The old and new content are kept next to the file meanwhile, so that [Unstage] can repair an interrupted write. tag
// is the part of their names that identifies this write, as for [Stage].
func overwrite(snapshot Snapshot, stagedPath, tag string) error {
	next, err := Read(stagedPath)
	if err != nil {
		return err
	}
	current, err := Read(snapshot.Path)
	if err != nil {
		return err
	}
	if !current.Equal(snapshot.Content) {
		return ErrChanged
	}
	if err := Stage(snapshot, snapshot.Data, Private, tag+beforeTag); err != nil {
		return err
	}
	if err := Move(stagedPath, StagedPath(snapshot.Path, tag+afterTag)); err != nil {
		return err
	}
	return errors.Join(writeInPlace(snapshot.Path, next.Data), repairOverwrite(snapshot.Path, tag))
}

// beforeTag and afterTag end the names of the copies of the old and the new content that [overwrite] keeps.
const beforeTag, afterTag = "-before", "-after"

func writeInPlace(path string, data []byte) error {
	file, err := openFile(path, os.O_WRONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Write(data); err != nil {
		return err
	}
	if err := checkpoint("truncate", path); err != nil {
		return err
	}
	return errors.Join(file.Truncate(int64(len(data))), file.Sync())
}

// repairOverwrite restores the old content of a half-written file, and removes the two copies.
func repairOverwrite(path, tag string) error {
	beforePath, afterPath := StagedPath(path, tag+beforeTag), StagedPath(path, tag+afterTag)
	if Exists(afterPath) {
		before, beforeErr := Read(beforePath)
		after, afterErr := Read(afterPath)
		current, currentErr := Read(path)
		err := errors.Join(beforeErr, afterErr, currentErr)
		if err == nil && halfWritten(current.Data, before.Data, after.Data) {
			err = writeInPlace(path, before.Data)
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(Remove(afterPath), Remove(beforePath))
}

// halfWritten reports whether current is a mixture of before and after, and equal to neither. Any other content was
// written later by another program.
func halfWritten(current, before, after []byte) bool {
	for i, b := range current {
		if (i >= len(before) || before[i] != b) && (i >= len(after) || after[i] != b) {
			return false
		}
	}
	return len(current) > 0 && !bytes.Equal(current, before) && !bytes.Equal(current, after)
}
