package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"sync"

	"mcpm/providers/disk"
)

// restorer restores the installed files in a copy, which is a server's own writable duplicate of its tree in the store.
// Another instance of the server, confined but hostile, may be running in the copy. Every change therefore goes through
// an [os.Root], which no symlink can escape.
type restorer struct {
	original treeDir
	tree     *os.Root
	index    pathIndex
	aside    *asideFolder
	// recreated holds the folders that had to be created again.
	recreated map[string]bool
	// rewrote is true if a file was written, and so may not be synced to disk yet.
	rewrote bool
}

// restore makes the installed files in a server's copy equal to those in the store again. It moves any file that the
// server has changed into aside.
func restore(storeDir treeDir, storeManifest *manifest, copyDir treeDir, aside *asideFolder) error {
	copyManifest, err := readManifest(copyDir.manifest())
	if err != nil {
		copyManifest = storeManifest.forCopy()
	}
	suspect, anySuspectFile := suspectPaths(copyDir.tree(), copyManifest)
	if len(suspect) == 0 {
		return nil
	}
	checkStarted, err := copyDir.fileClock()
	if err != nil {
		return err
	}
	tree, err := copyDir.openTree()
	if err != nil {
		return err
	}
	defer tree.Close()
	r := restorer{
		original: storeDir, tree: tree, index: newIndex(copyManifest), aside: aside, recreated: map[string]bool{},
	}
	for i := range copyManifest.entries {
		if e := &copyManifest.entries[i]; suspect[e.path] || r.recreated[path.Dir(e.path)] {
			if err := r.restore(e); err != nil {
				return err
			}
		}
	}
	// If only folders have changed, the manifest is not updated. Listing those few folders again at each launch is
	// cheaper than writing a new manifest.
	if !anySuspectFile && !r.rewrote {
		return nil
	}
	copyManifest.markChecked(r.rewrote)
	return copyDir.publish(copyManifest, checkStarted)
}

// suspectPaths returns the paths whose size, mode, times or inode suggest a change, and whether any of them is a file
// or a symlink.
func suspectPaths(tree string, m *manifest) (suspect map[string]bool, anyFile bool) {
	var mutex sync.Mutex
	suspect, trusted := map[string]bool{}, m.stampsSuffice()
	_ = forEach(m.entries, func(e *entry) error {
		if info, err := os.Lstat(e.pathIn(tree)); err != nil || !trusted || disk.StampOf(info) != e.stamp {
			mutex.Lock()
			defer mutex.Unlock()
			suspect[e.path], anyFile = true, anyFile || !e.mode().IsDir()
		}
		return nil
	})
	return suspect, anyFile
}

// openTree opens a copy, and restores its mode if the server has changed the mode. It checks that the copy is still
// a folder, because a server may have replaced it before that server was confined.
func (d treeDir) openTree() (*os.Root, error) {
	info, err := os.Lstat(d.tree())
	switch {
	case err != nil:
		return nil, err
	case !info.IsDir():
		return nil, fmt.Errorf("%s is no longer a folder; move it away", d.tree())
	case info.Mode().Perm()&0o700 != 0o700:
		if err := os.Chmod(d.tree(), 0o755); err != nil {
			return nil, err
		}
	}
	return os.OpenRoot(d.tree())
}

// restore restores one path. It takes the stamp before reading the content, so that a change in between is noticed
// at the next launch.
func (r *restorer) restore(e *entry) error {
	info, err := r.tree.Lstat(e.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return r.recreate(e)
	case err != nil:
		return err
	case !e.isIntactIn(r.tree, info):
		if err := r.aside.moveIn(r.tree, e.path); err != nil {
			return err
		}
		return r.recreate(e)
	case info.Mode() != e.mode() && !info.IsDir():
		// The file is recreated because the server may have replaced it with a hard link, and a chmod would then affect
		// another file.
		return r.recreate(e)
	case info.Mode() != e.mode():
		if err := r.tree.Chmod(e.path, e.mode()); err != nil {
			return err
		}
		e.forgetStamp()
	default:
		e.stamp = disk.StampOf(info)
	}
	if info.IsDir() {
		return r.setAsideAddedCode(e.path)
	}
	return nil
}

// forgetStamp drops the entry's times and inode, so that the next check reads its content.
func (e *entry) forgetStamp() { e.stamp = disk.Stamp{Size: e.stamp.Size, Mode: e.stamp.Mode} }

// recreate creates an installed path again. It replaces a file atomically, because another instance of the server
// may be about to load the file.
func (r *restorer) recreate(e *entry) error {
	e.forgetStamp()
	r.rewrote = true
	if e.mode().IsDir() {
		r.recreated[e.path] = true
		return r.tree.Mkdir(e.path, e.mode().Perm())
	}
	staged := path.Join(path.Dir(e.path), ".mcpm-"+rand.Text())
	err := copyFile(e.pathIn(r.original.tree()), e.mode(), r.tree, staged)
	if err == nil {
		err = renameBetween(r.tree, staged, r.tree, e.path)
	}
	if err != nil {
		_ = r.tree.Remove(staged)
	}
	return err
}

// setAsideAddedCode moves out of an installed folder whatever the server added there that a runtime would load as code.
func (r *restorer) setAsideAddedCode(folder string) error {
	children, err := fs.ReadDir(r.tree.FS(), folder)
	if err != nil {
		return err
	}
	for _, child := range children {
		name := path.Join(folder, child.Name())
		if r.index.entries[name] == nil && r.index.wouldLoad(r.tree.FS(), name, child) {
			if err := r.aside.moveIn(r.tree, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// isIntactIn reports whether a path has the installed kind and content, whatever its mode.
func (e *entry) isIntactIn(tree *os.Root, info fs.FileInfo) bool {
	switch {
	case info.Mode().Type() != e.mode().Type():
		return false
	case info.IsDir():
		return true
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := tree.Readlink(e.path)
		return err == nil && linkDigest(target) == e.digest
	case info.Size() != e.stamp.Size:
		return false
	}
	// The open must not block, because the file may have been replaced by a named pipe since it was examined.
	file, err := tree.OpenFile(e.path, os.O_RDONLY|nonBlockingFlag, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	digest, err := fileDigest(file)
	return err == nil && digest == e.digest
}
