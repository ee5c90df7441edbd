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

// aside is where one launch puts what a server has saved and cannot keep in its copy. Nothing in it is ever deleted.
type aside struct {
	dir   string
	paths []string
}

func newAside(copies Copies) *aside {
	name := time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:4])
	return &aside{dir: filepath.Join(string(copies), asideName, name)}
}

// take moves a path out of a copy.
func (a *aside) take(tree *os.Root, name string) error {
	if err := os.MkdirAll(a.dir, disk.Private.Dir); err != nil {
		return err
	}
	root, err := os.OpenRoot(a.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	target := name
	_, takenErr := root.Lstat(name)
	if takenErr == nil || root.MkdirAll(path.Dir(name), disk.Private.Dir) != nil {
		// Two versions can each have a file of one name.
		target = strings.ToLower(rand.Text()[:8]) + "-" + path.Base(name)
	}
	a.paths = append(a.paths, name)
	return move(tree, name, root, target)
}

// move renames a path from one root into another, where its folder exists.
func move(from *os.Root, name string, to *os.Root, target string) error {
	// A folder's ".." is written when it moves.
	if err := openUp(from, name); err != nil {
		return err
	}
	return renameBetween(from, name, to, target)
}

// openUp gives a folder's owner back the rights that a server may have taken.
func openUp(tree *os.Root, name string) error {
	const owner fs.FileMode = 0o700
	info, err := tree.Lstat(name)
	if err != nil || !info.IsDir() || info.Mode()&owner == owner {
		return err
	}
	return tree.Chmod(name, info.Mode()|owner)
}
