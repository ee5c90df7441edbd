package apply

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

// A client that holds its lock touches it every few seconds, so an older one is a dead process's.
const (
	clientLockExpiry   = 10 * time.Second
	clientLockPatience = 15 * time.Second
)

// clientLockPath returns the folder that the client makes while it writes the file, or "".
func (s *Session) clientLockPath(dialect state.Dialect, path string) string {
	client, known := clients.Lookup(dialect.Client)
	if !known || dialect.Hooks || client.LockSuffix(dialect.Scope) == "" {
		return ""
	}
	// The client locks the name that it knows, which may be a link to path.
	usual := client.Locate(s.workspace.Machine, dialect.Scope, s.workspace.Root())
	if resolved, err := disk.Resolve(usual); err == nil && resolved == path {
		path = usual
	}
	return path + client.LockSuffix(dialect.Scope)
}

func takeClientLock(ctx context.Context, path string) (release func(), err error) {
	deadline := time.After(clientLockPatience)
	for {
		err := os.Mkdir(path, disk.Private.Dir)
		if err == nil {
			return func() { disk.Prune([]string{path}) }, nil
		}
		if !errors.Is(err, fs.ErrExist) {
			return nil, writeError(path, err)
		}
		if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > clientLockExpiry {
			disk.Prune([]string{path})
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-deadline:
			return nil, remedy.With(fmt.Errorf("a client has held %s for %s", path, clientLockPatience),
				"Close the client, or remove that folder if none is running")
		case <-time.After(25 * time.Millisecond):
		}
	}
}
