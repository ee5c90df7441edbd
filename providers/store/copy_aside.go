package store

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"mcpm/providers/disk"
)

const asideName = "set-aside"

// asideFolder is where one launch puts the files that a server saved but cannot keep in its copy. mcpm never
// deletes them.
type asideFolder struct {
	dir   string
	paths []string
}

func newAsideFolder(copies Copies) *asideFolder {
	name := time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:4])
	return &asideFolder{dir: filepath.Join(string(copies), asideName, name)}
}

// moveIn moves a path out of a copy and into the set-aside folder.
func (a *asideFolder) moveIn(tree *os.Root, name string) error {
	if err := os.MkdirAll(a.dir, disk.Private.Dir); err != nil {
		return err
	}
	root, err := os.OpenRoot(a.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	target := name
	_, statErr := root.Lstat(name)
	if statErr == nil || root.MkdirAll(path.Dir(name), disk.Private.Dir) != nil {
		// The name is taken or cannot be created, as when two versions each have a file with this name.
		target = strings.ToLower(rand.Text()[:8]) + "-" + path.Base(name)
	}
	a.paths = append(a.paths, name)
	return move(tree, name, root, target)
}

// move renames a path from one root into another. The target's folder must exist.
func move(from *os.Root, name string, to *os.Root, target string) error {
	// Moving a folder rewrites its ".." entry, which needs write permission.
	if err := restoreOwnerAccess(from, name); err != nil {
		return err
	}
	return renameBetween(from, name, to, target)
}

// restoreOwnerAccess gives a folder's owner full permissions, which a server may have removed.
func restoreOwnerAccess(tree *os.Root, name string) error {
	const owner fs.FileMode = 0o700
	info, err := tree.Lstat(name)
	if err != nil || !info.IsDir() || info.Mode()&owner == owner {
		return err
	}
	return tree.Chmod(name, info.Mode()|owner)
}
