package disk

import (
	"time"

	"golang.org/x/sys/unix"
)

// FolderIDOf returns the id of the folder at path.
func FolderIDOf(path string) FolderID {
	var info unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_INO|unix.STATX_BTIME, &info)
	if err != nil || info.Mask&unix.STATX_BTIME == 0 {
		return FolderID{}
	}
	return FolderID{Number: info.Ino, Created: time.Unix(info.Btime.Sec, int64(info.Btime.Nsec)).UnixNano()}
}
