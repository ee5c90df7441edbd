package repo

import (
	"crypto/rand"
	"path/filepath"
	"strings"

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

// EnsureIdentity gives a git checkout a random identity, if it has none.
func (r Repo) EnsureIdentity() error {
	if !r.Git || r.Identity() != "" {
		return nil
	}
	return disk.Write(r.identityPath(), []byte(rand.Text()+"\n"), disk.Private)
}
