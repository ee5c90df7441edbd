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

// carrier takes what a server has added to the copy of one version into that of another.
type carrier struct {
	from, to *os.Root
	// old and installed are the two versions' own paths.
	old, installed index
	aside          *aside
	// running says that a server still uses the old copy. Its files are then linked rather than moved, so that
	// both versions have them, and are looked at again by the next launch.
	running bool
	// linked holds what was linked before, so that a file which the newer server has deleted does not come back.
	linked map[string]disk.Stamp
	// library is the new version's folder for Python's libraries.
	library string
}

func (s slot) linkedList() string { return s.file("linked.json") }

// carryInto reports whether there was another copy.
func (c Copies) carryInto(current slot, installed *manifest, aside *aside) (carried bool, err error) {
	versions, err := c.versions()
	if err != nil || len(versions) < 2 {
		return false, err
	}
	for _, old := range versions {
		if old == current {
			continue
		}
		if err := old.carryInto(current, installed, aside); err != nil {
			return true, err
		}
	}
	return true, removeIfPresent(current.linkedList())
}

func (s slot) carryInto(current slot, installed *manifest, aside *aside) (err error) {
	if !exists(s.tree()) {
		return disk.RemoveTree(string(s))
	}
	// Without a manifest, all that it holds counts as saved.
	m, err := readManifest(s.manifest())
	if err != nil {
		m = &manifest{}
	}
	c := carrier{old: newIndex(m), installed: newIndex(installed), aside: aside, linked: map[string]disk.Stamp{}}
	for _, e := range installed.entries {
		c.library = pythonLibrary.FindString(e.path)
		if c.library != "" {
			break
		}
	}
	c.running, err = s.held()
	if err != nil {
		return err
	}
	if list, err := os.ReadFile(s.linkedList()); err == nil {
		_ = json.Unmarshal(list, &c.linked) // Without it, a deleted file can come back.
	}
	if err := c.carryAll(s, current, m); err != nil {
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

func (c *carrier) carryAll(old, current slot, m *manifest) (err error) {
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
	if err := c.carryFolder("."); err != nil || c.running {
		return err
	}
	return setChangesAside(c.from, m, c.aside)
}

func (c *carrier) carryFolder(folder string) error {
	if err := openUp(c.from, folder); err != nil {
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
			err = c.carry(name)
		case installed.mode().IsDir() && child.IsDir():
			err = c.carryFolder(name)
		}
		// A running server may have removed it since.
		if err != nil && (!c.running || !errors.Is(err, fs.ErrNotExist)) {
			return err
		}
	}
	return nil
}

// pythonLibrary has Python's version in its name, which an upgrade of Python changes.
var pythonLibrary = regexp.MustCompile(`^env/lib/python[^/]+`)

// carry takes one added path. Of two files with one name the newer stays, and the other is set aside.
func (c *carrier) carry(name string) error {
	saved, err := c.from.Lstat(name)
	if err != nil {
		return err
	}
	target := name
	if c.library != "" {
		target = pythonLibrary.ReplaceAllLiteralString(name, c.library)
	}
	stamp := disk.Stamp{Size: saved.Size(), Modified: saved.ModTime().UnixNano()}
	if was, known := c.linked[name]; known && was == stamp {
		return nil
	}
	there, err := c.to.Lstat(target)
	switch {
	case errors.Is(err, fs.ErrNotExist) && c.to.MkdirAll(path.Dir(target), 0o755) == nil:
	case err != nil:
		return c.leave(name)
	case saved.IsDir() && there.IsDir():
		return errors.Join(openUp(c.to, target), c.carryFolder(name))
	case os.SameFile(saved, there):
		c.linked[name] = stamp
		return nil
	case c.installed.entries[target] != nil || !saved.ModTime().After(there.ModTime()):
		return c.leave(name)
	default:
		if err := c.aside.take(c.to, target); err != nil {
			return err
		}
	}
	switch {
	case !c.running:
		return move(c.from, name, c.to, target)
	case saved.IsDir():
		return errors.Join(c.to.Mkdir(target, saved.Mode().Perm()|0o700), c.carryFolder(name))
	}
	c.linked[name] = stamp
	return linkBetween(c.from, name, c.to, target)
}

// leave deals with a path that has no place in the new copy.
func (c *carrier) leave(name string) error {
	if c.running {
		return nil
	}
	return c.aside.take(c.from, name)
}

// setChangesAside takes from a copy the installed paths that its server has changed.
func setChangesAside(tree *os.Root, m *manifest, aside *aside) error {
	for i := range m.entries {
		e := &m.entries[i]
		info, err := tree.Lstat(e.path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return err
		case disk.StampOf(info) != e.stamp && !e.isIntactIn(tree, info):
			err = aside.take(tree, e.path)
		case info.IsDir():
			err = openUp(tree, e.path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
