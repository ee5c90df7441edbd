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
	// A file system without creation times, such as Wine's, reports the time of the last write instead. Equal times
	// reveal this, because a folder that holds anything was written to after its creation.
	if info.CreationTime == info.LastWriteTime {
		return FolderID{}
	}
	return FolderID{
		Number: uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow), Created: info.CreationTime.Nanoseconds(),
	}
}
