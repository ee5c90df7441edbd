package disk

import (
	"errors"
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// mayBeInUse reports whether err may mean that another program has a file open. That includes "access is denied", which
// is also what Windows says when a rename would replace an open file.
func mayBeInUse(err error) bool {
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_ACCESS_DENIED)
}

// isInUse reports whether a file, or anything in a folder, is open in a program.
func isInUse(path string) (inUse bool) {
	_ = filepath.WalkDir(path, func(name string, _ fs.DirEntry, _ error) error {
		const noSharing = 0
		inUse = checkSharing(name, noSharing) != nil
		if inUse {
			return fs.SkipAll
		}
		return nil
	})
	return inUse
}

// checkNoWriter fails if a program has the file open for writing.
func checkNoWriter(path string) error {
	return checkSharing(path, windows.FILE_SHARE_READ|windows.FILE_SHARE_DELETE)
}

// checkSharing fails if a program has the file open in a way that the sharing mode does not allow.
func checkSharing(path string, mode uint32) error {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return err
	}
	handle, err := windows.CreateFile(name, windows.GENERIC_READ, mode, nil, windows.OPEN_EXISTING,
		windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return err
	}
	if err == nil {
		_ = windows.CloseHandle(handle)
	}
	return nil
}
