package apply

import (
	"encoding/json"
	"fmt"

	"mcpm/plan"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/secrets"
	"mcpm/providers/state"
	"mcpm/spec/remedy"
)

// journal says how to undo a transaction, however far it got.
type journal struct {
	// Tag is in the name of each staged file.
	Tag     string        `json:"tag"`
	Changes []plan.Change `json:"changes,omitempty"`
	Steps   []step        `json:"steps"`
}

// role says who else may have written a file, and so how it is undone.
type role string

const (
	// ownRole is mcpm's alone, and is put back whole.
	ownRole role = "own"
	// lockRole is put back unless someone has changed it since.
	lockRole role = "lock"
	// clientRole is then put back entry by entry.
	clientRole role = "client"
)

type step struct {
	Path   string      `json:"path"`
	Role   role        `json:"role"`
	Access disk.Access `json:"access"`
	// Back leads from what was written to what was there.
	Back     disk.Patch  `json:"back"`
	MadeDirs []string    `json:"made_dirs,omitempty"`
	Client   *clientStep `json:"client,omitempty"`
}

type clientStep struct {
	state.Dialect
	MadeRoot bool        `json:"made_root,omitempty"`
	Entries  []entryStep `json:"entries"`
}

// entryStep is one entry before and after; nil is absence.
type entryStep struct {
	Name   string         `json:"name"`
	Before *clients.Entry `json:"before"`
	After  *clients.Entry `json:"after"`
	// Fragment is the source of Before, unless only mcpm's keys in it were changed.
	Fragment []byte `json:"fragment,omitempty"`
}

func (w write) step() step {
	written := w.content
	if w.role == ownRole {
		written = disk.Content{}
	}
	return step{
		Path:     w.base.Path,
		Role:     w.role,
		Access:   disk.Access{File: w.base.Mode(w.access.File), Dir: w.access.Dir},
		Back:     disk.NewPatch(written, w.base.Content),
		MadeDirs: w.madeDirs,
		Client:   w.client,
	}
}

// journalFile is encrypted, because it holds parts of other people's entries.
type journalFile struct {
	disk.Versioned
	Journal secrets.Sealed `json:"journal"`
}

var journalFormat = disk.Format[journalFile]{
	Name:    "journal",
	Version: 1,
	Remedy:  `Delete it, and run "mcpm plan" to see how the clients stand`,
}

func (s *Session) saveJournal(j journal) error {
	path := s.workspace.Checkout.JournalPath()
	sealed, err := seal(s.key, j)
	if err != nil {
		return err
	}
	data, err := journalFormat.Encode(journalFile{Versioned: journalFormat.Current(), Journal: sealed})
	if err != nil {
		return err
	}
	// The tag is fixed, so that the next journal replaces what a crash leaves.
	const tag = "next"
	err = disk.Stage(disk.Snapshot{Path: path}, data, disk.Private, tag)
	if err == nil {
		err = disk.Rename(disk.StagedPath(path, tag), path)
	}
	if err != nil {
		return writeError(path, err)
	}
	return nil
}

// loadJournal returns nil if there is no such file.
func (s *Session) loadJournal(path string) (*journal, error) {
	stored, err := disk.Read(path)
	if err != nil {
		return nil, err
	}
	return s.decodeJournal(stored)
}

func (s *Session) decodeJournal(stored disk.Snapshot) (*journal, error) {
	file, err := journalFormat.Decode(stored)
	if err != nil || file.Version() == 0 {
		return nil, err
	}
	loaded, err := unseal[journal](s.key, file.Journal)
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
