package change

import (
	"mcpm/plan/pinning"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/secrets"
	"mcpm/providers/state"
	"mcpm/spec/lock"
)

// Set is a report together with everything that an apply needs in order to make exactly those changes.
type Set struct {
	Report
	// Record is the next applied record. Writing the client files adds the data that is needed to restore those
	// files.
	Record state.Record
	// Installs lists the trees that the store lacks.
	Installs []Install
	// Uncaptured names the servers that must be asked for their tools before anything is written.
	Uncaptured []string
	// Catalogs holds the reviewed tool definitions, which are copied into mcpm's home for the guards to read.
	Catalogs   []lock.Captured
	LockWrites []pinning.Write
	// Files holds the edits to entries in files that belong to the user.
	Files []File
	// WholeFiles holds the files whose entire content a resource manages.
	WholeFiles []WholeFile
}

// WholeFile writes or removes one file. A rollback puts the old content back, unless someone has changed the file
// since.
type WholeFile struct {
	// Current is the file as it was when the plan was made. The apply fails if it has changed since.
	Current disk.Snapshot
	Next    disk.Content
	// Access is used if the file or its folder must be created.
	Access disk.Access
	// DirsToPrune lists the folders to remove afterwards if they are empty, such as that of a removed file.
	DirsToPrune []string
	// Executable, if set, says whether the file must be executable.
	Executable *bool
	// Folder, if set, is a folder whose files belong together. A rollback restores all of them or none.
	Folder string
	// Keep is true if a rollback must not undo this write.
	Keep bool
}

// Install is a dependency tree to put into the store.
type Install struct {
	Server string
	Tree   string
	Pinned lock.Pinned
}

// File holds all the edits to one client file, which is written once.
type File struct {
	state.Dialect
	// Current is the file as it was when the plan was made.
	Current state.ClientFile
	// InRepo is true for a file inside the repository.
	InRepo bool
	// Origin says how to restore the file to what it was before mcpm first edited it.
	Origin state.Origin
	Edits  []Edit
	// DropByteOrderMark is set only when the user has asked for that repair.
	DropByteOrderMark bool
}

// Edit writes or removes one entry.
type Edit struct {
	Name string
	// Value is the new entry, or nil to remove the entry.
	Value *clients.Entry
	// Restore is the saved text of an earlier entry, to be restored. If Value is set too, it is applied on top of
	// that text.
	Restore secrets.Sealed
	// Adopt saves the file's current entry in the record, to be restored when mcpm's entry is removed.
	Adopt bool
	// SwitchOff saves the removed entry in the record, to be put back when its server is enabled again.
	SwitchOff bool
}

// ChangesOnlyRecord reports whether the edit changes the record and leaves the file as it is.
func (e Edit) ChangesOnlyRecord() bool { return e.Adopt && e.Value == nil }
