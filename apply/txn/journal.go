package txn

import (
	"encoding/json"
	"fmt"

	"mcpm/plan/change"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/secrets"
	"mcpm/providers/state"
	"mcpm/spec/remedy"
)

// journal holds the data that is needed to undo a transaction, even an unfinished one.
type journal struct {
	// Tag is part of the name of each staged file.
	Tag     string          `json:"tag"`
	Changes []change.Change `json:"changes,omitempty"`
	Steps   []step          `json:"steps"`
}

// role says who else may write a file, which decides how a write to that file is undone.
type role string

const (
	// ownRole is for a file that only mcpm writes. Undoing always restores the whole file.
	ownRole role = "own"
	// keptRole is for a file of the lock, or another that a rollback skips. Undoing restores the file unless someone
	// has changed it since.
	keptRole role = "lock"
	// wholeRole is for a file that mcpm manages as a whole, such as a skill's. It is undone like keptRole, and a rollback
	// restores it too.
	wholeRole role = "whole"
	// clientRole is for a client's file. If someone has changed the file since, only mcpm's edits are undone, entry
	// by entry.
	clientRole role = "client"
)

// step is the journal's record of one write.
type step struct {
	Path   string      `json:"path"`
	Role   role        `json:"role"`
	Access disk.Access `json:"access"`
	// UndoPatch turns the new content into the old content.
	UndoPatch disk.Patch  `json:"back"`
	MadeDirs  []string    `json:"made_dirs,omitempty"`
	Client    *clientStep `json:"client,omitempty"`
	// WasExecutable says whether the file was executable before the write. It is set only for wholeRole.
	WasExecutable *bool `json:"was_executable,omitempty"`
	// Folder, if set, is a folder whose files belong together, such as a skill's. A rollback restores all of them or
	// none.
	Folder string `json:"folder,omitempty"`
}

// clientStep holds what is needed to undo a write to a client's file entry by entry.
type clientStep struct {
	state.Dialect
	// MadeRoot is true if the write added the key under which the file keeps its entries.
	MadeRoot bool        `json:"made_root,omitempty"`
	Entries  []entryStep `json:"entries"`
}

// entryStep is one entry before and after a write. A nil pointer means that there was no entry.
type entryStep struct {
	Name   string         `json:"name"`
	Before *clients.Entry `json:"before"`
	After  *clients.Entry `json:"after"`
	// Fragment is the original text of Before. It is empty if only mcpm's own keys in the entry were changed.
	Fragment []byte `json:"fragment,omitempty"`
}

// step returns the journal's record of a write that has been rendered.
func (w write) step() step {
	written := w.content
	if w.role == ownRole {
		written = disk.Content{} // A patch from empty content holds the whole old file, and so always applies.
	}
	var wasExecutable *bool
	if w.role == wholeRole && w.base.Exists {
		wasExecutable = new(w.base.Executable())
	}
	return step{
		WasExecutable: wasExecutable,
		Folder:        w.folder,
		Path:          w.base.Path,
		Role:          w.role,
		Access:        disk.Access{File: w.base.Mode(w.access.File), Dir: w.access.Dir},
		UndoPatch:     disk.NewPatch(written, w.base.Content),
		MadeDirs:      w.madeDirs,
		Client:        w.client,
	}
}

// journalFile is encrypted, because the journal may contain credentials from entries that mcpm did not write.
type journalFile struct {
	disk.Versioned
	Journal secrets.Sealed `json:"journal"`
}

var journalFormat = disk.Format[journalFile]{
	Name:    "journal",
	Version: 1,
	Remedy:  `Delete it, and run "mcpm plan" to see the state of the clients`,
}

func (wr *Writer) saveJournal(j journal) error {
	path := wr.checkout.JournalPath()
	sealed, err := seal(wr.key, j)
	if err != nil {
		return err
	}
	data, err := journalFormat.Encode(journalFile{Versioned: journalFormat.Current(), Journal: sealed})
	if err != nil {
		return err
	}
	// The tag is fixed, so that the next journal replaces a staged file that a crash has left.
	const tag = "next"
	err = disk.Stage(disk.Snapshot{Path: path}, data, disk.Private, tag)
	if err == nil {
		err = disk.Rename(disk.StagedPath(path, tag), path)
	}
	if err != nil {
		return WriteError(path, err)
	}
	return nil
}

// loadJournal returns nil if there is no such file.
func (wr *Writer) loadJournal(path string) (*journal, error) {
	stored, err := disk.Read(path)
	if err != nil {
		return nil, err
	}
	return wr.decodeJournal(stored)
}

func (wr *Writer) decodeJournal(stored disk.Snapshot) (*journal, error) {
	file, err := journalFormat.Decode(stored)
	if err != nil || file.Version() == 0 {
		return nil, err
	}
	loaded, err := unseal[journal](wr.key, file.Journal)
	if err != nil {
		return nil, remedy.With(fmt.Errorf("cannot read %s: %w", stored.Path, err), "Or else: %s", journalFormat.Remedy)
	}
	return &loaded, nil
}

func seal[T journal | disk.Patch](key *secrets.Key, value T) (secrets.Sealed, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return key.Seal(data)
}

func unseal[T journal | disk.Patch](key *secrets.Key, sealed secrets.Sealed) (T, error) {
	var value T
	data, err := key.Open(sealed)
	if err != nil {
		return value, err
	}
	err = json.Unmarshal(data, &value)
	return value, err
}
