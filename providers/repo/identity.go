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

// identityPath returns the file that holds the identity. It is inside git's own folder, so no clone, pull or
// archive can supply it.
func (r Repo) identityPath() string {
	dir := filepath.Join(r.Top, gitDir)
	if linkedDir := readPathFile(dir, "gitdir: "); linkedDir != "" {
		dir = linkedDir
	}
	return filepath.Join(dir, identityName)
}

// Identity distinguishes this checkout from an earlier or later checkout at the same path. It is "" outside git,
// and before [Repo.EnsureIdentity] has been called.
func (r Repo) Identity() string {
	file, _ := disk.Read(r.identityPath()) // An unreadable file gives no identity.
	return strings.TrimSpace(string(file.Data))
}

// EnsureIdentity gives a git checkout a random identity if it has none. Concurrent callers end up with the same
// identity.
func (r Repo) EnsureIdentity() error {
	if !r.Git || r.Identity() != "" {
		return nil
	}
	file, err := lockedfile.OpenFile(r.identityPath(), os.O_RDWR|os.O_CREATE, disk.Private.File)
	if err != nil {
		return err
	}
	existing, err := io.ReadAll(file)
	if err == nil && len(bytes.TrimSpace(existing)) == 0 {
		_, err = file.WriteString(rand.Text() + "\n")
	}
	return errors.Join(err, file.Sync(), file.Close())
}
