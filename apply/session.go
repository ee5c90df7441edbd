// Package apply carries a changeset out, completely or not at all.
//
// Trees go into the store first, where nothing sees them yet. Then every file
// is rendered, a journal of how to undo each is written, and the files are
// renamed into place. The transaction ends when the journal is put away; a
// journal that is still there is undone by whoever comes next. Rollback is the
// same undoing, applied to the journal of the last apply.
package apply

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"mcpm/plan"
	"mcpm/plan/pinning"
	"mcpm/providers/disk"
	"mcpm/providers/secrets"
	"mcpm/providers/state"
	"mcpm/spec/lock"
)

// Session is one process's turn at changing this machine.
type Session struct {
	workspace *plan.Workspace
	key       *secrets.Key
	// End gives the turn up.
	End func()
}

// Begin waits for this process's turn. Plan only after it, so that the plan
// starts from what the turn before has left.
func Begin(ctx context.Context, workspace *plan.Workspace, waiting func(holder string)) (*Session, error) {
	path := workspace.Home.ApplyLockPath()
	holderPath := path + ".holder"
	unlock, err := disk.Lock(ctx, path, func() {
		holder, _ := os.ReadFile(holderPath)
		waiting(string(holder))
	})
	if err != nil {
		return nil, err
	}
	holder := fmt.Sprintf("process %d in %s", os.Getpid(), workspace.Root())
	if err := os.WriteFile(holderPath, []byte(holder), disk.Private.File); err != nil {
		unlock()
		return nil, err
	}
	return &Session{workspace: workspace, key: workspace.Home.Key(), End: unlock}, nil
}

// Apply installs what the store lacks, then changes the lock, the client files
// and the applied record in one transaction.
func (s *Session) Apply(ctx context.Context, changes plan.Changeset) error {
	if err := s.install(ctx, changes.Installs, changes.Record); err != nil {
		return err
	}
	if err := errors.Join(s.keepCatalogs(changes.Catalogs), s.keepProxyLogin(ctx, changes.Record)); err != nil {
		return err
	}
	writes, err := lockWrites(changes.Lock)
	if err != nil {
		return err
	}
	for _, change := range changes.Files {
		writes = append(writes, s.clientWrite(change, changes.Record))
	}
	// The record comes last, because rendering the client files completes it.
	record, err := ownWrite(s.workspace.Checkout.RecordPath(), func() (disk.Content, error) { return recordContent(changes.Record) })
	if err != nil {
		return err
	}
	if err := s.transact(ctx, append(writes, record), changes.Changes); err != nil {
		return err
	}
	s.forgetFailedStarts(changes.Changes, changes.Record)
	return nil
}

func (s *Session) forgetFailedStarts(changes []plan.Change, record state.Record) {
	// If this fails, the next start that works does the same.
	_ = s.workspace.Checkout.ForgetFailedStarts(plan.TouchedServers(changes, record)...)
}

func recordContent(record state.Record) (disk.Content, error) {
	if !record.Applied() {
		return disk.Content{}, nil
	}
	data, err := state.RecordFormat.Encode(record)
	return disk.Present(data), err
}

func lockWrites(files []pinning.Write) ([]write, error) {
	var writes []write
	for _, file := range files {
		base, err := disk.Read(file.Path)
		if err != nil {
			return nil, err
		}
		writes = append(writes, write{base: base, role: lockRole, access: disk.Shared, render: func(now disk.Snapshot) (rendering, error) {
			if file.Base != nil && !now.Equal(*file.Base) {
				return rendering{}, changedError(now.Path)
			}
			next := rendering{content: file.Content}
			if dir := filepath.Dir(file.Path); !file.Content.Exists {
				above := filepath.Dir(dir)
				// The server's folder would be emptied and then stay, and no later plan would see it.
				if now.Exists && filepath.Base(above) == lock.DirName && disk.ReadOnlyDir(above) {
					return rendering{}, readOnlyError(above)
				}
				next.vacated = []string{dir, above}
			}
			return next, nil
		}})
	}
	return writes, nil
}

// ownWrite is for a file in mcpm's home, which nothing else writes during a session.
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
