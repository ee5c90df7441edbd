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

	"mcpm/providers/disk"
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

func (c Checkout) id() string {
	sum := sha256.Sum256([]byte(c.Root))
	return fmt.Sprintf("%x", sum[:16])
}

func (c Checkout) join(name string) string {
	return filepath.Join(c.Home.join("checkouts"), c.id(), name)
}

const recordName = "applied.json"

// RecordPath holds the [Record].
func (c Checkout) RecordPath() string { return c.join(recordName) }

// JournalPath exists only while a transaction is open, or after one was interrupted.
func (c Checkout) JournalPath() string { return c.join("journal.json") }

// UndoPath holds the journal of the last apply, for rollback.
func (c Checkout) UndoPath() string { return c.join("undo.json") }

// Interrupted reports whether a transaction has begun and not ended.
func (c Checkout) Interrupted() bool { return disk.Exists(c.JournalPath()) }

// Record returns what was last applied; it is empty if nothing was.
func (c Checkout) Record() (Record, error) { return RecordFormat.Load(c.RecordPath()) }

// Vault returns the checkout's stored secrets. The setting is the value of [secrets.StoreVariable].
func (c Checkout) Vault(setting string) secrets.Vault {
	return secrets.Vault{Path: c.join("secrets.json"), Account: c.id(), Key: c.Home.Key(), Setting: setting}
}

// Records returns the record of every checkout but the one at except.
func (h Home) Records(except string) ([]Record, error) {
	dir := h.join("checkouts")
	checkouts, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	skipped := Checkout{Home: h, Root: except}.id()
	var records []Record
	for _, checkout := range checkouts {
		if !checkout.IsDir() || checkout.Name() == skipped {
			continue
		}
		record, err := RecordFormat.Load(filepath.Join(dir, checkout.Name(), recordName))
		if err != nil {
			return nil, err
		}
		if record.Applied() {
			records = append(records, record)
		}
	}
	return records, nil
}
