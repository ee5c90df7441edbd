// Package state defines the layout of mcpm's home folder, and keeps the record of what was last applied in each
// checkout.
//
// "mcpm run" starts what the record says, not what the stack says now. The record also lets mcpm distinguish an
// entry that the user edited from an entry that mcpm never wrote.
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

// HomeVariable is the environment variable that overrides the location of mcpm's home.
const HomeVariable = "MCPM_HOME"

// Home is the absolute path of mcpm's folder on this machine.
type Home string

// DefaultHome returns the default location of mcpm's home. It depends only on the user's home folder, because
// clients start servers with few other environment variables.
func DefaultHome(userHome string) Home {
	return Home(filepath.Join(userHome, ".local", "share", "mcpm"))
}

func (h Home) join(name string) string { return filepath.Join(string(h), name) }

// CacheDir returns the folder for data that can be downloaded again.
func (h Home) CacheDir() string { return h.join("cache") }

// Store returns the installed trees, which all checkouts share.
func (h Home) Store() *store.Store { return store.Open(h.join("store")) }

// ToolsDir returns the folder with the tool definitions of applied captures.
func (h Home) ToolsDir() string { return h.join("tools") }

// AuthoritiesDir returns the folder with the certificate authorities that confined servers are given.
func (h Home) AuthoritiesDir() string { return h.join("authorities") }

// Key returns the key that encrypts the secrets and saved client entries on this machine.
func (h Home) Key() *secrets.Key { return secrets.KeyAt(h.join("key.json")) }

// ApplyLockPath returns the lock file that serialises applies. There is one for the whole machine, because
// checkouts share the user's client files.
func (h Home) ApplyLockPath() string { return h.join("apply.lock") }

// Checkout is the state of one folder that holds a stack.
type Checkout struct {
	Home Home
	// Root is the folder of stack.hcl, with symlinks resolved.
	Root string
}

func hashID(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:16])
}

// pathID returns the name of the state folder for the checkout's current path. Compare [Checkout.dataID].
func (c Checkout) pathID() string { return hashID(c.Root) }

func (h Home) checkoutFile(id, name string) string {
	return filepath.Join(h.join("checkouts"), id, name)
}

// dataPath returns the path of a file that follows the checkout when the checkout is moved.
func (c Checkout) dataPath(name string) string { return c.Home.checkoutFile(c.dataID(), name) }

// locationPath returns the path of a file that belongs to the checkout's current location, such as its record.
func (c Checkout) locationPath(name string) string { return c.Home.checkoutFile(c.pathID(), name) }

// gitOwnerPrefix starts the owner name under which a git checkout stores its secrets.
const gitOwnerPrefix = "git "

const (
	recordName  = "applied.json"
	journalName = "journal.json"
	secretsName = "secrets.json"
	undoName    = "undo.json"
)

// RecordPath returns the file that holds the [Record].
func (c Checkout) RecordPath() string { return c.locationPath(recordName) }

// JournalPath returns the journal, which exists only while a transaction is open or after one was interrupted.
func (c Checkout) JournalPath() string { return c.locationPath(journalName) }

// UndoPath returns the file with the journal of the last apply, which a rollback needs.
func (c Checkout) UndoPath() string { return c.locationPath(undoName) }

// Interrupted reports whether a transaction has begun and not ended.
func (c Checkout) Interrupted() bool { return disk.Exists(c.JournalPath()) }

// Record loads the record of the last apply. The record is empty if nothing has been applied.
func (c Checkout) Record() (Record, error) { return RecordFormat.Load(c.RecordPath()) }

// Vault returns the checkout's stored secrets. setting is the value of [secrets.StoreVariable].
func (c Checkout) Vault(stackName, setting string) secrets.Vault {
	// A checkout's secrets are owned by its git identity, if it has one, and by the stack's name. Outside git, only that
	// name distinguishes one use of a folder from the next.
	owners := []string{"stack " + stackName}
	if identity := repo.Enclosing(c.Root).Identity(); identity != "" {
		owners = slices.Insert(owners, 0, gitOwnerPrefix+identity)
	}
	id := c.dataID()
	return secrets.Vault{
		Path: c.Home.checkoutFile(id, secretsName), Account: id, Key: c.Home.Key(), Owners: owners, Setting: setting,
	}
}

// findInCheckouts returns the path of the named file in every checkout's folder that has it.
func (h Home) findInCheckouts(name string) []string {
	dir := h.join("checkouts")
	checkouts, _ := os.ReadDir(dir) // If the folder is missing, there are no checkouts.
	var paths []string
	for _, checkout := range checkouts {
		if path := filepath.Join(dir, checkout.Name(), name); disk.Exists(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// Folder holds the paths of one checkout's state files. The folder's name is a hash, so only the files in it say
// which checkout it belongs to.
type Folder struct{ Dir, Record, Journal, Undo string }

// Folders lists the state folders of all checkouts.
func (h Home) Folders() ([]Folder, error) {
	found, err := os.ReadDir(h.join("checkouts"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var folders []Folder
	for _, dirEntry := range found {
		if dir := filepath.Join(h.join("checkouts"), dirEntry.Name()); !dirEntry.Type().IsRegular() {
			folders = append(folders, Folder{
				Dir: dir, Record: filepath.Join(dir, recordName), Journal: filepath.Join(dir, journalName),
				Undo: filepath.Join(dir, undoName),
			})
		}
	}
	return folders, err
}

// Journals returns the path of every journal that is open on this machine.
func (h Home) Journals() []string { return h.findInCheckouts(journalName) }

// Records returns the record of every checkout, apart from the checkout at exceptRoot. On error it also returns the
// records that it could read.
func (h Home) Records(exceptRoot string) ([]Record, error) {
	skipped := Checkout{Home: h, Root: exceptRoot}.RecordPath()
	var records []Record
	var failures []error
	for _, path := range h.findInCheckouts(recordName) {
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

// PersonalRecord returns the record of the user's personal stack. It is empty if that has not been applied.
func (h Home) PersonalRecord() Record {
	records, _ := h.Records("") // A damaged record is reported in its own checkout.
	for _, record := range records {
		if record.Personal && !record.Abandoned() {
			return record
		}
	}
	return Record{}
}
