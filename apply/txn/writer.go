// Package txn changes a set of files completely or not at all.
//
// It renders every file, writes a journal that says how to undo each write, and then renames the files into place.
// A finished transaction renames or deletes its journal. A journal that is still in place is thus from an interrupted
// one, which the next process undoes. A rollback undoes the renamed journal of the last apply in the same way.
//
// The package deals only with files and entries, not with kinds of resource. The caller must hold the machine's
// apply lock.
package txn

import (
	"context"
	"path/filepath"

	"mcpm/plan/change"
	"mcpm/plan/pinning"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/secrets"
	"mcpm/providers/state"
	"mcpm/spec/lock"
)

// A Writer runs the transactions of one checkout.
type Writer struct {
	checkout state.Checkout
	machine  clients.Machine
	// key encrypts the journal and the saved entries, which may hold other programs' credentials.
	key *secrets.Key
}

// NewWriter returns the writer for a checkout.
func NewWriter(checkout state.Checkout, machine clients.Machine) *Writer {
	return &Writer{checkout: checkout, machine: machine, key: checkout.Home.Key()}
}

// Commit writes the lock, the resources' files and the applied record in one transaction.
func (wr *Writer) Commit(ctx context.Context, set change.Set) error {
	writes, err := lockWrites(set.LockWrites)
	if err != nil {
		return err
	}
	for _, file := range set.WholeFiles {
		writes = append(writes, wholeFileWrite(file))
	}
	for _, file := range set.Files {
		writes = append(writes, wr.clientWrite(file, set.Record))
	}
	// The record is written last, because rendering the client files adds their undo data to it.
	record, err := ownWrite(wr.checkout.RecordPath(), func() (disk.Content, error) { return recordContent(set.Record) })
	if err != nil {
		return err
	}
	return wr.transact(ctx, append(writes, record), set.Changes)
}

// CommitLock writes only the lock's files. It keeps the journal of the last apply, so a rollback still undoes that
// apply.
func (wr *Writer) CommitLock(ctx context.Context, files []pinning.Write) error {
	writes, err := lockWrites(files)
	if err != nil {
		return err
	}
	return wr.transact(ctx, writes, nil)
}

// recordContent returns the content of the applied record's file, which is absent if nothing is applied.
func recordContent(record state.Record) (disk.Content, error) {
	if !record.Applied() {
		return disk.Content{}, nil
	}
	data, err := state.RecordFormat.Encode(record)
	return disk.Present(data), err
}

// lockWrites returns the writes for the lock's files. Each fails if its file has changed since the plan.
func lockWrites(files []pinning.Write) ([]write, error) {
	var writes []write
	for _, file := range files {
		base, err := disk.Read(file.Path)
		if err != nil {
			return nil, err
		}
		writes = append(writes, write{base: base, role: keptRole, access: disk.Shared,
			render: func(current disk.Snapshot) (rendering, error) {
				if file.Base != nil && !current.Equal(*file.Base) {
					return rendering{}, changedError(current.Path)
				}
				next := rendering{content: file.Content}
				if dir := filepath.Dir(file.Path); !file.Content.Exists {
					parent := filepath.Dir(dir)
					// Fail now, because the server's folder could be emptied but not removed, and no later plan would notice
					// that.
					if current.Exists && filepath.Base(parent) == lock.DirName && disk.ReadOnlyDir(parent) {
						return rendering{}, readOnlyError(parent)
					}
					next.dirsToPrune = []string{dir, parent}
				}
				return next, nil
			}})
	}
	return writes, nil
}

// ownWrite returns the write for a file in mcpm's home, which nothing else writes while the apply lock is held.
func ownWrite(path string, content func() (disk.Content, error)) (write, error) {
	path, err := disk.Resolve(path)
	if err != nil {
		return write{}, err
	}
	base, err := disk.Read(path)
	return write{base: base, role: ownRole, access: disk.Private, render: func(disk.Snapshot) (rendering, error) {
		next, err := content()
		return rendering{content: next}, err
	}}, err
}

// wholeFileWrite returns the write for a file that mcpm manages as a whole, and not entry by entry.
func wholeFileWrite(file change.WholeFile) write {
	role := wholeRole
	if file.Keep {
		role = keptRole // A rollback skips the writes with this role, as it does those of the lock.
	}
	return write{base: file.Current, role: role, access: file.Access, folder: file.Folder,
		render: func(current disk.Snapshot) (rendering, error) {
			if !current.Equal(file.Current.Content) {
				return rendering{}, changedError(current.Path)
			}
			return rendering{content: file.Next, executable: file.Executable, dirsToPrune: file.DirsToPrune}, nil
		}}
}
