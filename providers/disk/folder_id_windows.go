package disk

import (
	"os"

	"golang.org/x/sys/windows"
)

// FolderIDOf returns the id of the folder at path.
func FolderIDOf(path string) FolderID {
	folder, err := os.Open(path)
	if err != nil {
		return FolderID{}
	}
	defer folder.Close()
	var info windows.ByHandleFileInformation
	if err := windows.GetFileInformationByHandle(windows.Handle(folder.Fd()), &info); err != nil {
		return FolderID{}
	}
	// Equal times mean that the file system has no creation times, and reports the last write instead, as Wine's does. A
	// real creation time would be earlier, because a folder that holds anything was written to after its creation.
	if info.CreationTime == info.LastWriteTime {
		return FolderID{}
	}
	return FolderID{
		Number: uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow), Created: info.CreationTime.Nanoseconds(),
	}
}
