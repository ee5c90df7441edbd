package disk

import (
	"bytes"
	"errors"
	"os"
)

// overwrite writes the content of the file at from into the file that seen shows. It is for a file
// that cannot give up its name: one that is mounted by itself, or that has other names too.
//
// Both contents lie beside the file meanwhile, so that [Unstage] can mend a write that was cut short.
func overwrite(seen Snapshot, from, tag string) error {
	next, err := Read(from)
	if err != nil {
		return err
	}
	now, err := Read(seen.Path)
	if err != nil {
		return err
	}
	if !now.Equal(seen.Content) {
		return ErrChanged
	}
	if err := Stage(seen, seen.Data, Private, tag+beforeTag); err != nil {
		return err
	}
	if err := os.Rename(from, StagedPath(seen.Path, tag+afterTag)); err != nil {
		return err
	}
	return errors.Join(writeInPlace(seen.Path, next.Data), mendOverwrite(seen.Path, tag))
}

const beforeTag, afterTag = "-before", "-after"

func writeInPlace(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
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

// mendOverwrite gives a half-written file its old content back, and removes the two copies.
func mendOverwrite(path, tag string) error {
	beforePath, afterPath := StagedPath(path, tag+beforeTag), StagedPath(path, tag+afterTag)
	if Exists(afterPath) {
		before, beforeErr := Read(beforePath)
		after, afterErr := Read(afterPath)
		now, nowErr := Read(path)
		err := errors.Join(beforeErr, afterErr, nowErr)
		if err == nil && halfWritten(now.Data, before.Data, after.Data) {
			err = writeInPlace(path, before.Data)
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(Remove(afterPath), Remove(beforePath))
}

// halfWritten reports whether each byte of now is from one of the two contents, and it is neither.
// Anything else is another program's later work.
func halfWritten(now, before, after []byte) bool {
	for i, b := range now {
		if (i >= len(before) || before[i] != b) && (i >= len(after) || after[i] != b) {
			return false
		}
	}
	return len(now) > 0 && !bytes.Equal(now, before) && !bytes.Equal(now, after)
}
