// Package client identifies the client session that this process belongs to.
//
// MCP has no name for a session that spans servers, and a server is not told the one that hooks get. What the relays
// and hooks of a session do have in common is the client's process, which starts them all.
package client

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// process describes a running process.
type process struct {
	name   string
	parent int
	// started tells the process from an earlier one with the same id.
	started uint64
}

// intermediaries are the programs through which a client may start mcpm.
var intermediaries = []string{
	"sh", "ash", "bash", "dash", "ksh", "zsh", "fish", "nu", "busybox", "cmd", "powershell", "pwsh", "env", "timeout",
}

// sessionFormat makes a session's name from three numbers: the scope in which process ids are unique (a boot or a
// container), the id of the client's process, and its start time.
const sessionFormat = "%x-%d-%d"

// Session returns a name for the nearest ancestor of this process that is not a shell.
func Session() (string, error) {
	id := os.Getppid()
	current, err := inspect(id)
	if err != nil {
		return "", fmt.Errorf("cannot identify the client's process: %w", err)
	}
	for slices.Contains(intermediaries, strings.TrimSuffix(strings.ToLower(current.name), ".exe")) {
		// On Windows, a younger process may have taken the id of a parent that has ended.
		parent, err := inspect(current.parent)
		if hasEnded := err != nil || parent.started > current.started; hasEnded {
			break
		}
		id, current = current.parent, parent
	}
	return fmt.Sprintf(sessionFormat, scope(), id, current.started), nil
}

// foreignLifetime is how long a file is kept whose client cannot be looked for, because it ran before the last boot or
// in a container.
const foreignLifetime = 48 * time.Hour

// RemoveEnded deletes the files in a folder that are named after sessions that have ended.
func RemoveEnded(dir string) {
	files, _ := os.ReadDir(dir) // What cannot be removed now is tried again by the next session.
	ownScope := scope()
	for _, file := range files {
		var fileScope uint32
		var id int
		var started uint64
		if _, err := fmt.Sscanf(file.Name(), sessionFormat, &fileScope, &id, &started); err != nil {
			continue
		}
		if fileScope == ownScope {
			if running, err := inspect(id); err == nil && running.started == started {
				continue
			}
		} else if info, err := file.Info(); err != nil || time.Since(info.ModTime()) < foreignLifetime {
			continue
		}
		_ = os.Remove(filepath.Join(dir, file.Name()))
	}
}
