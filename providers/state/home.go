// Package state lays out mcpm's home folder and keeps the record of what was
// last applied in each checkout.
//
// The record, not the stack, is what "mcpm run" starts. It is also what tells
// an entry that the user edited from one that was never ours.
package state

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"mcpm/providers/disk"
	"mcpm/providers/repo"
	"mcpm/providers/secrets"
	"mcpm/providers/store"
)

// HomeVariable moves mcpm's home.
const HomeVariable = "MCPM_HOME"

// Home is the absolute path of mcpm's folder on this machine.
type Home string

// DefaultHome follows from the user's home folder alone, because clients
// start servers with little else in the environment.
func DefaultHome(userHome string) Home {
	return Home(filepath.Join(userHome, ".local", "share", "mcpm"))
}

func (h Home) join(name string) string { return filepath.Join(string(h), name) }

// CacheDir holds what can be fetched again.
func (h Home) CacheDir() string { return h.join("cache") }

// Store returns the installed trees, which all checkouts share.
func (h Home) Store() *store.Store { return store.Open(h.join("store")) }

// ToolsDir holds the captures that were applied.
func (h Home) ToolsDir() string { return h.join("tools") }

// Key returns the key that encrypts what mcpm keeps on this machine.
func (h Home) Key() *secrets.Key { return secrets.KeyAt(h.join("key.json")) }

// ApplyLockPath is the lock under which applies take turns. There is one for
// the machine, since checkouts share their user's client files.
func (h Home) ApplyLockPath() string { return h.join("apply.lock") }

// Checkout is the state of one folder that holds a stack.
type Checkout struct {
	Home Home
	// Root is the folder of stack.hcl, with links resolved.
	Root string
}

func idOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:16])
}

func (c Checkout) pathID() string { return idOf(c.Root) }

func (h Home) inCheckouts(id, name string) string {
	return filepath.Join(h.join("checkouts"), id, name)
}

// join returns a path among the data that follows the checkout when it is moved.
func (c Checkout) join(name string) string { return c.Home.inCheckouts(c.dataID(), name) }

// atPath returns a path among the files that are about the checkout's present place, as its record is.
func (c Checkout) atPath(name string) string { return c.Home.inCheckouts(c.pathID(), name) }

// gitOwner starts the name under which a git checkout stores its secrets.
const gitOwner = "git "

const (
	recordName  = "applied.json"
	journalName = "journal.json"
	secretsName = "secrets.json"
	undoName    = "undo.json"
)

// RecordPath holds the [Record].
func (c Checkout) RecordPath() string { return c.atPath(recordName) }

// JournalPath exists only while a transaction is open, or after one was interrupted.
func (c Checkout) JournalPath() string { return c.atPath(journalName) }

// UndoPath holds the journal of the last apply, for rollback.
func (c Checkout) UndoPath() string { return c.atPath(undoName) }

// Interrupted reports whether a transaction has begun and not ended.
func (c Checkout) Interrupted() bool { return disk.Exists(c.JournalPath()) }

// Record returns what was last applied; it is empty if nothing was.
func (c Checkout) Record() (Record, error) { return RecordFormat.Load(c.RecordPath()) }

// Vault returns the checkout's stored secrets. The setting is the value of [secrets.StoreVariable].
func (c Checkout) Vault(stackName, setting string) secrets.Vault {
	// Outside git, the stack's name is all that tells one use of a folder from the next.
	owners := []string{"stack " + stackName}
	if identity := repo.Enclosing(c.Root).Identity(); identity != "" {
		owners = slices.Insert(owners, 0, gitOwner+identity)
	}
	id := c.dataID()
	return secrets.Vault{
		Path: c.Home.inCheckouts(id, secretsName), Account: id, Key: c.Home.Key(), Owners: owners, Setting: setting,
	}
}

// each returns the path of the named file in every checkout's folder that has one.
func (h Home) each(name string) []string {
	dir := h.join("checkouts")
	checkouts, _ := os.ReadDir(dir) // Without the folder there are none.
	var paths []string
	for _, checkout := range checkouts {
		if path := filepath.Join(dir, checkout.Name(), name); disk.Exists(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// Folder is where one checkout's state is kept. Which checkout's, only its files can tell.
type Folder struct{ Dir, Record, Journal, Undo string }

// Folders lists them all, or fails.
func (h Home) Folders() ([]Folder, error) {
	found, err := os.ReadDir(h.join("checkouts"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var folders []Folder
	for _, one := range found {
		if dir := filepath.Join(h.join("checkouts"), one.Name()); !one.Type().IsRegular() {
			folders = append(folders, Folder{
				Dir: dir, Record: filepath.Join(dir, recordName), Journal: filepath.Join(dir, journalName),
				Undo: filepath.Join(dir, undoName),
			})
		}
	}
	return folders, err
}

// Journals returns the path of every journal that is open on this machine.
func (h Home) Journals() []string { return h.each(journalName) }

// Records returns the record of every checkout but the one at except. With an
// error, they are those that could be read.
func (h Home) Records(except string) ([]Record, error) {
	skipped := Checkout{Home: h, Root: except}.RecordPath()
	var records []Record
	var failures []error
	for _, path := range h.each(recordName) {
		if path == skipped {
			continue
		}
		record, err := RecordFormat.Load(path)
		failures = append(failures, err)
		if record.Applied() {
			records = append(records, record)
		}
	}
	return records, errors.Join(failures...)
}
