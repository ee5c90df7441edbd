package disk

import "golang.org/x/sys/unix"

// FolderIDOf returns the id of the folder at path.
func FolderIDOf(path string) FolderID {
	var info unix.Stat_t
	if err := unix.Stat(path, &info); err != nil {
		return FolderID{}
	}
	return FolderID{Number: info.Ino, Created: info.Btim.Nano()}
}
