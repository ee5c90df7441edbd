package store

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"regexp"

	"mcpm/providers/disk"
)

// migration moves the files that a server added to the copy of one version into the copy of another.
type migration struct {
	from, to *os.Root
	// old and installed index the installed paths of the old and new versions.
	old, installed pathIndex
	aside          *asideFolder
	// running is true if a server still uses the old copy. Its files are then hard-linked instead of moved, so that
	// both versions have them, and the next launch checks them again.
	running bool
	// linked holds the files that were linked earlier, so that a file that the newer server deleted does not come back.
	linked map[string]disk.Stamp
	// pythonLibDir is the new version's folder for Python's libraries.
	pythonLibDir string
}

func (s treeDir) linkedList() string { return s.file("linked.json") }

// migrateInto moves the saved files of all other copies into current, and reports whether there was another copy.
func (c Copies) migrateInto(current treeDir, installed *manifest, aside *asideFolder) (migrated bool, err error) {
	versions, err := c.versions()
	if err != nil || len(versions) < 2 {
		return false, err
	}
	for _, old := range versions {
		if old == current {
			continue
		}
		if err := old.migrateInto(current, installed, aside); err != nil {
			return true, err
		}
	}
	return true, removeIfPresent(current.linkedList())
}

func (s treeDir) migrateInto(current treeDir, installed *manifest, aside *asideFolder) (err error) {
	if !exists(s.tree()) {
		return disk.RemoveTree(string(s))
	}
	// Without a manifest, every file in the copy counts as saved by the server.
	m, err := readManifest(s.manifest())
	if err != nil {
		m = &manifest{}
	}
	c := migration{old: newIndex(m), installed: newIndex(installed), aside: aside, linked: map[string]disk.Stamp{}}
	for _, e := range installed.entries {
		c.pythonLibDir = pythonLibrary.FindString(e.path)
		if c.pythonLibDir != "" {
			break
		}
	}
	c.running, err = s.isInUse()
	if err != nil {
		return err
	}
	if list, err := os.ReadFile(s.linkedList()); err == nil {
		_ = json.Unmarshal(list, &c.linked) // At worst, a deleted file comes back.
	}
	if err := c.migrateAll(s, current, m); err != nil {
		return err
	}
	if !c.running {
		return disk.RemoveTree(string(s))
	}
	list, err := json.Marshal(c.linked)
	if err != nil {
		return err
	}
	return os.WriteFile(s.linkedList(), list, disk.Private.File)
}

func (c *migration) migrateAll(old, current treeDir, m *manifest) (err error) {
	c.from, err = old.openTree()
	if err != nil {
		return err
	}
	defer c.from.Close()
	c.to, err = current.openTree()
	if err != nil {
		return err
	}
	defer c.to.Close()
	if err := c.migrateFolder("."); err != nil || c.running {
		return err
	}
	return setChangesAside(c.from, m, c.aside)
}

func (c *migration) migrateFolder(folder string) error {
	if err := restoreOwnerAccess(c.from, folder); err != nil {
		return err
	}
	children, err := fs.ReadDir(c.from.FS(), folder)
	if err != nil {
		return err
	}
	for _, child := range children {
		name := path.Join(folder, child.Name())
		switch installed := c.old.entries[name]; {
		case installed == nil:
			err = c.migratePath(name)
		case installed.mode().IsDir() && child.IsDir():
			err = c.migrateFolder(name)
		}
		// A running server may have removed the path since the folder was listed.
		if err != nil && (!c.running || !errors.Is(err, fs.ErrNotExist)) {
			return err
		}
	}
	return nil
}

// pythonLibrary matches the library folder, whose name changes with the version of Python.
var pythonLibrary = regexp.MustCompile(`^env/lib/python[^/]+`)

// migratePath moves one added path. If both copies have the name, the newer file stays and the other is set aside.
func (c *migration) migratePath(name string) error {
	saved, err := c.from.Lstat(name)
	if err != nil {
		return err
	}
	target := name
	if c.pythonLibDir != "" {
		target = pythonLibrary.ReplaceAllLiteralString(name, c.pythonLibDir)
	}
	stamp := disk.Stamp{Size: saved.Size(), Modified: saved.ModTime().UnixNano()}
	if earlier, known := c.linked[name]; known && earlier == stamp {
		return nil
	}
	existing, err := c.to.Lstat(target)
	switch {
	case errors.Is(err, fs.ErrNotExist) && c.to.MkdirAll(path.Dir(target), 0o755) == nil:
	case err != nil:
		return c.setAside(name)
	case saved.IsDir() && existing.IsDir():
		return errors.Join(restoreOwnerAccess(c.to, target), c.migrateFolder(name))
	case os.SameFile(saved, existing):
		c.linked[name] = stamp
		return nil
	case c.installed.entries[target] != nil || !saved.ModTime().After(existing.ModTime()):
		return c.setAside(name)
	default:
		if err := c.aside.moveIn(c.to, target); err != nil {
			return err
		}
	}
	switch {
	case !c.running:
		return move(c.from, name, c.to, target)
	case saved.IsDir():
		return errors.Join(c.to.Mkdir(target, saved.Mode().Perm()|0o700), c.migrateFolder(name))
	}
	c.linked[name] = stamp
	return linkBetween(c.from, name, c.to, target)
}

// setAside sets aside a path that cannot be moved into the new copy, unless the old copy is still in use.
func (c *migration) setAside(name string) error {
	if c.running {
		return nil
	}
	return c.aside.moveIn(c.from, name)
}

// setChangesAside moves the installed paths that a server has changed out of a copy.
func setChangesAside(tree *os.Root, m *manifest, aside *asideFolder) error {
	for i := range m.entries {
		e := &m.entries[i]
		info, err := tree.Lstat(e.path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return err
		case disk.StampOf(info) != e.stamp && !e.isIntactIn(tree, info):
			err = aside.moveIn(tree, e.path)
		case info.IsDir():
			err = restoreOwnerAccess(tree, e.path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
