package disk

// FolderID tells a folder from every other, a copy included, and stays the same when it is
// renamed. The zero value says that the file system does not know when a folder was made,
// without which a later folder could have the same number.
type FolderID struct {
	Number uint64 `json:"number"`
	// Made is in nanoseconds.
	Made int64 `json:"made"`
}

// Is reports whether the folder at path is the one with this id.
func (id FolderID) Is(path string) bool { return id != FolderID{} && id == FolderIDOf(path) }
