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
	"mcpm/spec/remedy"
)

// Session is one process's turn at changing this machine.
type Session struct {
	workspace *plan.Workspace
	key       *secrets.Key
	waiting   func(holder string)
	unlock    func()
}

// Begin waits for this process's turn. Plan only after it, so that the plan
// starts from what the turn before has left.
func Begin(ctx context.Context, workspace *plan.Workspace, waiting func(holder string)) (*Session, error) {
	s := &Session{workspace: workspace, key: workspace.Home.Key(), waiting: waiting}
	_, err := s.lock(ctx)
	return s, err
}

// lock reports whether this process was also the last to hold the lock.
func (s *Session) lock(ctx context.Context) (again bool, err error) {
	path := s.workspace.Home.ApplyLockPath()
	holderPath := path + ".holder"
	lastHolder := func() string {
		holder, _ := os.ReadFile(holderPath) // There is none before the first apply.
		return string(holder)
	}
	unlock, err := disk.Lock(ctx, path, func() { s.waiting(lastHolder()) })
	if err != nil {
		return false, err
	}
	holder := fmt.Sprintf("process %d in %s", os.Getpid(), s.workspace.Root())
	again = lastHolder() == holder
	if err := os.WriteFile(holderPath, []byte(holder), disk.Private.File); err != nil {
		unlock()
		return false, err
	}
	s.unlock = unlock
	return again, nil
}

// End gives the turn up.
func (s *Session) End() {
	if s.unlock != nil {
		s.unlock()
		s.unlock = nil
	}
}

// ErrOvertaken says that another process had a turn during [Session.Ask], so that what was planned may no longer hold.
var ErrOvertaken = errors.New("another mcpm has run in the meantime")

// Ask lets other processes have their turns while a question waits for the user.
func (s *Session) Ask(ctx context.Context, question func() error) error {
	s.End()
	if err := question(); err != nil {
		return err
	}
	again, err := s.lock(ctx)
	if err == nil && !again {
		return ErrOvertaken
	}
	return err
}

// Apply installs what the store lacks, then changes the lock, the client files
// and the applied record in one transaction.
func (s *Session) Apply(ctx context.Context, changes plan.Changeset) error {
	if len(changes.Record.Servers) > 0 {
		// With a .git folder that cannot be written, the checkout is known by its folder alone.
		_ = s.workspace.Repo.EnsureIdentity()
		if err := s.workspace.Checkout.NoteOwner(); err != nil {
			return remedy.With(writeError(string(s.workspace.Home), err), "Nothing was changed")
		}
	}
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
	record, err := ownWrite(s.workspace.Checkout.RecordPath(), func() (disk.Content, error) {
		return recordContent(changes.Record)
	})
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
		writes = append(writes, write{base: base, role: lockRole, access: disk.Shared,
			render: func(now disk.Snapshot) (rendering, error) {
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
