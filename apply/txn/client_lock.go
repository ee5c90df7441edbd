package txn

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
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
)

// clientLockPath returns the folder that the client creates while it writes the file, or "" if it has none.
func (wr *Writer) clientLockPath(dialect state.Dialect, path string) string {
	client, known := clients.Lookup(dialect.Client)
	if !known || dialect.Hooks || client.LockSuffix(dialect.Scope) == "" {
		return ""
	}
	// The client locks its usual path, which may be a symlink to path.
	usualPath := client.Locate(wr.machine, dialect.Scope, wr.checkout.Root)
	if resolved, err := disk.Resolve(usualPath); err == nil && resolved == path {
		path = usualPath
	}
	return path + client.LockSuffix(dialect.Scope)
}

func takeClientLock(ctx context.Context, path string) (release func(), err error) {
	deadline := time.After(clientLockTimeout)
	for {
		err := os.Mkdir(path, disk.Private.Dir)
		if err == nil {
			return func() { disk.RemoveEmptyDirs([]string{path}) }, nil
		}
		if !errors.Is(err, fs.ErrExist) {
			return nil, WriteError(path, err)
		}
		if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > clientLockExpiry {
			disk.RemoveEmptyDirs([]string{path})
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-deadline:
			return nil, remedy.With(fmt.Errorf("a client has held %s for %s", path, clientLockTimeout),
				"Close the client, or remove that folder if none is running")
		case <-time.After(25 * time.Millisecond):
		}
	}
}
