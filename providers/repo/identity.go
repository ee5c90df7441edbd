package repo

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"

	"mcpm/providers/disk"
)

const identityName = "mcpm-checkout"

// identityPath is inside git's own folder, which no clone, pull or archive fills.
func (r Repo) identityPath() string {
	dir := filepath.Join(r.Top, gitDir)
	if elsewhere := pointer(dir, "gitdir: "); elsewhere != "" {
		dir = elsewhere
	}
	return filepath.Join(dir, identityName)
}

// Identity tells this checkout from an earlier or later one at the same path.
// It is "" outside git, and until [Repo.EnsureIdentity].
func (r Repo) Identity() string {
	file, _ := disk.Read(r.identityPath()) // One that cannot be read proves nothing.
	return strings.TrimSpace(string(file.Data))
}

// EnsureIdentity gives a git checkout a random identity, if it has none. Of several callers at once, one chooses it.
func (r Repo) EnsureIdentity() error {
	if !r.Git || r.Identity() != "" {
		return nil
	}
	file, err := lockedfile.OpenFile(r.identityPath(), os.O_RDWR|os.O_CREATE, disk.Private.File)
	if err != nil {
		return err
	}
	chosen, err := io.ReadAll(file)
	if err == nil && len(bytes.TrimSpace(chosen)) == 0 {
		_, err = file.WriteString(rand.Text() + "\n")
	}
	return errors.Join(err, file.Sync(), file.Close())
}
