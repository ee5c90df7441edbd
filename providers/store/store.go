// Package store keeps installed trees. A tree is a server's package with its dependencies, and is read-only and shared
// by all checkouts.
//
// Each tree has a key, and each key has a folder that holds the tree, the lock files that it came from, and a manifest
// of every path in it. The manifest is written last and removed first, so a tree counts as installed only while it is
// complete. Changing the folder requires its lock, and reading does not. A [Lease] keeps the folder from being removed.
//
// A server does not run from the store, but from one of its own [Copies] of the tree.
package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/lockedfile"

	"mcpm/providers/disk"
	"mcpm/spec/lock"
	"mcpm/spec/printable"
)

// Store is a folder of trees. Goroutines and processes may share it.
type Store struct {
	dir string
}

// Open returns the store in dir, which need not exist yet. It does no I/O.
func Open(dir string) *Store { return &Store{dir: dir} }

// Status is the last known state of a tree.
type Status int

// These are the states of a tree. Altered means that the last [Store.Check] found a change.
const (
	Missing Status = iota
	Present
	Altered
)

// ErrMissing is the error for a tree that is not in the store.
var ErrMissing = errors.New("the package is not installed")

// AlteredError names the first difference between a tree and what was installed.
type AlteredError struct {
	// Path is slash-separated and relative to the tree. "." is the whole tree.
	Path string
	// Reason completes a sentence that starts with Path, such as "was removed".
	Reason string
}

func (e *AlteredError) Error() string {
	if e.Path == "." {
		return "the installed tree " + e.Reason
	}
	return fmt.Sprintf("the installed %s %s", printable.Line(e.Path), e.Reason)
}

// Path returns the folder of a tree, whether or not it is installed.
func (s *Store) Path(key string) string { return s.dirOf(key).tree() }

// Status returns a tree's last known state. It does not read the tree, and writes nothing.
func (s *Store) Status(key string) Status {
	folder := s.dirOf(key)
	switch {
	case !disk.Exists(folder.tree()):
		return Missing
	case disk.Exists(folder.manifest()):
		return Present
	case disk.Exists(folder.failedManifest()):
		return Altered
	}
	return Missing
}

// Files returns the lock files that a tree was installed from, or [ErrMissing].
func (s *Store) Files(key string) (lock.Files, error) {
	if s.Status(key) == Missing {
		return nil, ErrMissing
	}
	name := s.dirOf(key).origin()
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	var stored origin
	if err := json.Unmarshal(data, &stored); err != nil {
		return nil, fmt.Errorf("%s is damaged; remove its folder and run \"mcpm apply\": %w", name, err)
	}
	if stored.Format > formatVersion {
		return nil, fmt.Errorf("%s: %w", name, errNewerFormat)
	}
	return stored.Files, nil
}

// origin is the stored form of a tree's lock files.
type origin struct {
	Format int        `json:"format_version"`
	Files  lock.Files `json:"files"`
}

// treeDir is the folder that holds one tree, together with its manifest and lock.
type treeDir string

func (s *Store) dirOf(key string) treeDir { return treeDir(filepath.Join(s.dir, key)) }

func (d treeDir) file(name string) string { return filepath.Join(string(d), name) }
func (d treeDir) tree() string            { return d.file("tree") }
func (d treeDir) staging() string         { return d.file("staging") }
func (d treeDir) origin() string          { return d.file("origin.json") }
func (d treeDir) manifest() string        { return d.file("manifest") }

// failedManifest is the name that the manifest has after a failed check.
func (d treeDir) failedManifest() string { return d.file("manifest.altered") }

// nextManifest is the name that the manifest has while it is written.
func (d treeDir) nextManifest() string { return d.file("manifest.next") }

func (d treeDir) lock() (unlock func(), err error) {
	file, err := lockedfile.OpenFile(d.file("lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return func() { _ = file.Close() }, nil
}

func checkKey(key string) error {
	if !filepath.IsLocal(key) || key != filepath.Base(key) || key == "." {
		return fmt.Errorf("%q cannot name a tree in the store: it is not a folder name", key)
	}
	return nil
}
