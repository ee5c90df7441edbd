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

// migration moves the files that a server added to the copy of one version into the copy of another version.
type migration struct {
	from, to *os.Root
	// old and installed index the installed paths of the old and new versions.
	old, installed pathIndex
	// aside is the folder that receives the saved files for which the new copy has no place.
	aside *asideFolder
	// oldInUse is true if a server still uses the old copy. Its files are then hard-linked instead of moved, so that
	// both versions have them, and the next launch migrates them again.
	oldInUse bool
	// linked holds the files that were linked earlier, so that a file that the newer server deleted does not come back.
	linked map[string]disk.Stamp
	// pythonLibDir is the new version's folder for Python's libraries.
	pythonLibDir string
}

// linkedList returns the path of the file that stores [migration.linked] between launches.
func (d treeDir) linkedList() string { return d.file("linked.json") }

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
	return true, disk.Remove(current.linkedList())
}

// migrateInto moves the saved files of the copy d into current, whose tree has the manifest installed. It then deletes
// d, unless a server still runs there.
func (d treeDir) migrateInto(current treeDir, installed *manifest, aside *asideFolder) (err error) {
	if !disk.Exists(d.tree()) {
		return disk.RemoveTree(string(d))
	}
	// Without a manifest, every file in the copy counts as saved by the server.
	oldManifest, err := readManifest(d.manifest())
	if err != nil {
		oldManifest = &manifest{}
	}
	m := migration{
		old: newIndex(oldManifest), installed: newIndex(installed), aside: aside, linked: map[string]disk.Stamp{},
	}
	for _, e := range installed.entries {
		m.pythonLibDir = pythonLibrary.FindString(e.path)
		if m.pythonLibDir != "" {
			break
		}
	}
	m.oldInUse, err = d.isInUse()
	if err != nil {
		return err
	}
	if list, err := os.ReadFile(d.linkedList()); err == nil {
		_ = json.Unmarshal(list, &m.linked) // At worst, a deleted file comes back.
	}
	if err := m.migrateAll(d, current, oldManifest); err != nil {
		return err
	}
	if !m.oldInUse {
		return disk.RemoveTree(string(d))
	}
	list, err := json.Marshal(m.linked)
	if err != nil {
		return err
	}
	return os.WriteFile(d.linkedList(), list, disk.Private.File)
}

// migrateAll migrates every added path. Unless the old copy is in use, it also sets aside the installed files that the
// server changed there.
func (m *migration) migrateAll(old, current treeDir, oldManifest *manifest) (err error) {
	m.from, err = old.openTree()
	if err != nil {
		return err
	}
	defer m.from.Close()
	m.to, err = current.openTree()
	if err != nil {
		return err
	}
	defer m.to.Close()
	if err := m.migrateFolder("."); err != nil || m.oldInUse {
		return err
	}
	return setChangesAside(m.from, oldManifest, m.aside)
}

// migrateFolder migrates each path below folder that the old version did not install.
func (m *migration) migrateFolder(folder string) error {
	if err := restoreOwnerAccess(m.from, folder); err != nil {
		return err
	}
	children, err := fs.ReadDir(m.from.FS(), folder)
	if err != nil {
		return err
	}
	for _, child := range children {
		name := path.Join(folder, child.Name())
		switch installed := m.old.entries[name]; {
		case installed == nil:
			err = m.migratePath(name)
		case installed.mode().IsDir() && child.IsDir():
			err = m.migrateFolder(name)
		}
		// A missing path is not an error if the server is running, since it may have removed the path after the folder was
		// listed.
		if err != nil && (!m.oldInUse || !errors.Is(err, fs.ErrNotExist)) {
			return err
		}
	}
	return nil
}

// pythonLibrary matches the library folder, whose name changes with the version of Python.
var pythonLibrary = regexp.MustCompile(`^env/lib/python[^/]+`)

// migratePath moves one added path. If both copies have the name, the newer file is kept and the older is set
// aside. A file that the new version installed is always kept.
func (m *migration) migratePath(name string) error {
	saved, err := m.from.Lstat(name)
	if err != nil {
		return err
	}
	target := name
	if m.pythonLibDir != "" {
		target = pythonLibrary.ReplaceAllLiteralString(name, m.pythonLibDir)
	}
	stamp := disk.Stamp{Size: saved.Size(), Modified: saved.ModTime().UnixNano()}
	if earlier, known := m.linked[name]; known && earlier == stamp {
		return nil
	}
	existing, err := m.to.Lstat(target)
	switch {
	case errors.Is(err, fs.ErrNotExist) && m.to.MkdirAll(path.Dir(target), 0o755) == nil:
		// The name is free and its folder exists, so the path is moved or linked below.
	case err != nil:
		return m.setAside(name)
	case saved.IsDir() && existing.IsDir():
		return errors.Join(restoreOwnerAccess(m.to, target), m.migrateFolder(name))
	case os.SameFile(saved, existing):
		m.linked[name] = stamp
		return nil
	case m.installed.entries[target] != nil || !saved.ModTime().After(existing.ModTime()):
		return m.setAside(name)
	default:
		if err := m.aside.moveIn(m.to, target); err != nil {
			return err
		}
	}
	switch {
	case !m.oldInUse:
		return move(m.from, name, m.to, target)
	case saved.IsDir():
		return errors.Join(m.to.Mkdir(target, saved.Mode().Perm()|0o700), m.migrateFolder(name))
	}
	m.linked[name] = stamp
	return linkBetween(m.from, name, m.to, target)
}

// setAside sets aside a path that cannot be moved into the new copy, unless the old copy is still in use.
func (m *migration) setAside(name string) error {
	if m.oldInUse {
		return nil
	}
	return m.aside.moveIn(m.from, name)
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
