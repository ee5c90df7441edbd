package disk

// FolderID identifies a folder by its inode number and creation time. The ID survives a rename, and a copy has a
// different ID. It is zero if the file system does not record creation times, because a later folder could reuse
// the inode number.
type FolderID struct {
	Number uint64 `json:"number"`
	// Created is the creation time in Unix nanoseconds.
	Created int64 `json:"made"`
}

// Is reports whether the folder at path is the one with this id.
func (id FolderID) Is(path string) bool { return id != FolderID{} && id == FolderIDOf(path) }
