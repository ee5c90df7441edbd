package confine

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// watchInterval is how often the watched paths are checked.
const watchInterval = 100 * time.Millisecond

// Watch detects when a protected or hidden path inside a grant is created or replaced. It cannot prevent the
// change, so it is used only under Docker or Podman, where mounts are the only protection.
type Watch struct {
	// initial holds each path's state at the start, or nil if it did not exist.
	initial map[string]fs.FileInfo
	// openFiles keeps the watched files open, so that a new file cannot reuse an inode number and be mistaken for the
	// old one.
	openFiles []*os.File
	// dotFileDirs lists the folders in which any new dot-file counts as a change.
	dotFileDirs []string
}

// NewWatch records the current state of the sandbox's paths.
func NewWatch(sandbox Sandbox) *Watch {
	w, grants := &Watch{initial: map[string]fs.FileInfo{}}, slices.Concat(sandbox.Read, sandbox.Write)
	trackWithin := func(paths, folders []string) {
		for _, path := range paths {
			target, _ := filepath.EvalSymlinks(path)
			for _, name := range []string{path, target} {
				if name != "" && anyAtOrBelow([]string{name}, folders) {
					w.track(name)
				}
			}
		}
	}
	trackWithin(sandbox.Protected, sandbox.Write)
	trackWithin(slices.DeleteFunc(slices.Clone(sandbox.Hidden), func(secretPath string) bool {
		return slices.Contains(grants, secretPath)
	}), grants)
	for _, folder := range dotFileFolders(sandbox.Hidden) {
		if anyAtOrBelow([]string{folder}, grants) {
			w.dotFileDirs = append(w.dotFileDirs, folder)
		}
	}
	for _, path := range w.presentDotFiles() {
		w.track(path)
	}
	return w
}

// track records a path's current state, and keeps it open if it is a regular file or a folder.
func (w *Watch) track(path string) {
	info, err := os.Lstat(path)
	w.initial[path] = info
	if err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		return
	}
	if file, err := os.Open(path); err == nil {
		w.openFiles = append(w.openFiles, file)
	}
}

func (w *Watch) presentDotFiles() (paths []string) {
	for _, folder := range w.dotFileDirs {
		names, _ := fs.Glob(os.DirFS(folder), anyDotFile)
		for _, name := range names {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}

// Wait returns the first path that changes, or "" if ctx is cancelled first. Call it only once.
func (w *Watch) Wait(ctx context.Context) string {
	defer func() {
		for _, file := range w.openFiles {
			file.Close()
		}
	}()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-time.After(watchInterval):
		}
		if path := w.changedPath(); path != "" {
			return path
		}
	}
	return ""
}

// changedPath returns a path that has been created or replaced since the start, or "" if there is none.
func (w *Watch) changedPath() string {
	for path, before := range w.initial {
		if now, err := os.Lstat(path); err == nil && (before == nil || !os.SameFile(before, now)) {
			return path
		}
	}
	for _, path := range w.presentDotFiles() {
		if _, known := w.initial[path]; !known {
			return path
		}
	}
	return ""
}
