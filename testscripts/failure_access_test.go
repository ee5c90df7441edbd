//go:build linux || darwin

package testscripts

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// The test makes each file and folder read-only in turn, and each client's file unreadable. The apply runs as a
// user who is not root.
func TestReadOnlyFilesAndFolders(t *testing.T) {
	t.Parallel()
	m := newFailureMachine(t, applied)
	m.must(os.Chmod(filepath.Dir(m.Home), 0o755))
	type denial struct {
		name string
		mode fs.FileMode
	}
	var denials []denial
	m.must(fs.WalkDir(os.DirFS(m.saved), ".", func(name string, _ fs.DirEntry, err error) error {
		denials = append(denials, denial{name, 0o555})
		if _, unmanaged := unmanagedFiles[name]; unmanaged {
			denials = append(denials, denial{name, 0o200})
		}
		return err
	}))
	var refused int
	for _, denied := range denials {
		m.reset()
		if unprivileged() != nil {
			m.must(filepath.WalkDir(m.Home, func(path string, _ fs.DirEntry, _ error) error {
				return os.Lchown(path, nobody, nobody)
			}))
		}
		m.must(os.Chmod(m.path(denied.name), denied.mode))
		command := m.apply()
		command.SysProcAttr = &syscall.SysProcAttr{Credential: unprivileged()}
		output, status := m.Run(command)
		if err := os.Chmod(m.path(denied.name), 0o755); !os.IsNotExist(err) {
			m.must(err)
		}

		when := fmt.Sprintf("with the mode %o on %s", denied.mode, denied.name)
		if _, unmanaged := unmanagedFiles[denied.name]; status != 0 || unmanaged {
			refused++
			m.mustFailCleanly(when, output, status, "permission denied", "is read-only", "EACCES")
		} else {
			filesOutsideMcpmHome(t, m.Machine).mustEqual(t, m.after, when)
		}
		m.mustRecover(when)
	}
	t.Logf("%d applies were refused", refused)
	if refused == 0 {
		t.Error("nothing was denied")
	}
}
