package txn

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/remedy"
)

const (
	// A client that holds its lock touches it every few seconds, so an older lock belongs to a dead process.
	clientLockExpiry  = 10 * time.Second
	clientLockTimeout = 15 * time.Second
	// ownerPrefix starts the name of the file that some clients put into their lock folder to mark it as theirs.
	ownerPrefix = "owner."
)

// clientLock is the folder that a client creates while it writes its file.
type clientLock struct {
	kind clients.FileLock
	path string
}

// clientLock returns the lock that a client takes on its file at path. It is zero if the client takes none.
func (wr *Writer) clientLock(dialect state.Dialect, path string) clientLock {
	client, known := clients.Lookup(dialect.Client)
	if !known || dialect.Hooks || client.Lock(dialect.Scope) == clients.NoLock {
		return clientLock{}
	}
	// The client locks its usual path, which may be a symlink to path.
	usualPath := client.Locate(wr.machine, dialect.Scope, wr.checkout.Root)
	if resolved, err := disk.Resolve(usualPath); err == nil && resolved == path {
		path = usualPath
	}
	return clientLock{client.Lock(dialect.Scope), path + ".lock"}
}

// tryTake takes the lock without waiting. It returns [fs.ErrExist] if someone else holds the lock.
func (l clientLock) tryTake() (release func(), err error) {
	if err := os.Mkdir(l.path, disk.Private.Dir); err != nil {
		return nil, err
	}
	if l.kind == clients.EmptyFolder {
		return l.removeIfEmpty, nil
	}
	owner := filepath.Join(l.path, ownerPrefix+rand.Text())
	release = func() {
		_ = os.Remove(owner) // A lock that is left behind expires.
		l.removeIfEmpty()
	}
	err = os.WriteFile(owner, nil, disk.Private.File)
	// While the folder was empty, the client may have replaced it with its own lock folder, and may even have released
	// that lock since.
	owners, _ := os.ReadDir(l.path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(owners) != 1 {
		err = fs.ErrExist
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

func (l clientLock) removeIfEmpty() { disk.RemoveEmptyDirs([]string{l.path}) }

// removeIfExpired removes a lock that its client has abandoned. It lists the owners before it checks the age, so that
// it never removes the file of a newer owner.
func (l clientLock) removeIfExpired() {
	owners, _ := fs.Glob(os.DirFS(l.path), ownerPrefix+"*")
	if info, err := os.Stat(l.path); err != nil || time.Since(info.ModTime()) <= clientLockExpiry {
		return
	}
	for _, owner := range owners {
		_ = os.Remove(filepath.Join(l.path, owner)) // If this fails, the wait ends with an error that names the lock.
	}
	l.removeIfEmpty()
}

// take waits for the lock, for at most clientLockTimeout.
func (l clientLock) take(ctx context.Context) (release func(), err error) {
	deadline := time.After(clientLockTimeout)
	for {
		release, err := l.tryTake()
		if err == nil {
			return release, nil
		}
		if !errors.Is(err, fs.ErrExist) {
			return nil, WriteError(l.path, err)
		}
		l.removeIfExpired()
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-deadline:
			return nil, remedy.With(fmt.Errorf("a client has held %s for %s", l.path, clientLockTimeout),
				"Close the client, or remove that folder if none is running")
		case <-time.After(25 * time.Millisecond):
		}
	}
}
