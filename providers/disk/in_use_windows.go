package disk

import (
	"errors"
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// mayBeInUse includes "access is denied", which is also what Windows says when a rename would replace an open file.
func mayBeInUse(err error) bool {
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_ACCESS_DENIED)
}

// isInUse reports whether a file, or anything in a folder, is open in a program.
func isInUse(path string) (inUse bool) {
	_ = filepath.WalkDir(path, func(name string, _ fs.DirEntry, _ error) error {
		inUse = refusesExclusiveOpen(name)
		if inUse {
			return fs.SkipAll
		}
		return nil
	})
	return inUse
}

func refusesExclusiveOpen(path string) bool {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return false
	}
	const noSharing = 0
	handle, err := windows.CreateFile(name, windows.GENERIC_READ, noSharing, nil, windows.OPEN_EXISTING,
		windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err == nil {
		_ = windows.CloseHandle(handle)
	}
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION)
}
