package confine

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// watchInterval bounds how long a changed path goes unnoticed.
const watchInterval = 100 * time.Millisecond

// Watch notices when a protected or hidden path inside a grant is made or replaced. It keeps nobody from doing so:
// it is the last resort where mounts are all that a sandbox has.
type Watch struct {
	// found holds what each path was, or nil.
	found map[string]fs.FileInfo
	// held keeps those files open, or a later file could get the same number and pass for the same.
	held []*os.File
	// dotFiles lists the folders whose new dot-files count too.
	dotFiles []string
}

// NewWatch takes note of the paths as they are now.
func NewWatch(sandbox Sandbox) *Watch {
	w, grants := &Watch{found: map[string]fs.FileInfo{}}, slices.Concat(sandbox.Read, sandbox.Write)
	noteWithin := func(paths, folders []string) {
		for _, path := range paths {
			target, _ := filepath.EvalSymlinks(path)
			for _, name := range []string{path, target} {
				if name != "" && anyAtOrBelow([]string{name}, folders) {
					w.note(name)
				}
			}
		}
	}
	noteWithin(sandbox.Protected, sandbox.Write)
	noteWithin(slices.DeleteFunc(slices.Clone(sandbox.Hidden), func(place string) bool {
		return slices.Contains(grants, place)
	}), grants)
	for _, folder := range dotFileFolders(sandbox.Hidden) {
		if anyAtOrBelow([]string{folder}, grants) {
			w.dotFiles = append(w.dotFiles, folder)
		}
	}
	for _, path := range w.presentDotFiles() {
		w.note(path)
	}
	return w
}

func (w *Watch) note(path string) {
	info, err := os.Lstat(path)
	w.found[path] = info
	if err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		return
	}
	if file, err := os.Open(path); err == nil {
		w.held = append(w.held, file)
	}
}

func (w *Watch) presentDotFiles() (paths []string) {
	for _, folder := range w.dotFiles {
		names, _ := fs.Glob(os.DirFS(folder), anyDotFile)
		for _, name := range names {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}

// Wait returns the first path that has changed, or "" if none has by the time that ctx ends. It is called once.
func (w *Watch) Wait(ctx context.Context) string {
	defer func() {
		for _, file := range w.held {
			file.Close()
		}
	}()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-time.After(watchInterval):
		}
		if path := w.changed(); path != "" {
			return path
		}
	}
	return ""
}

func (w *Watch) changed() string {
	for path, was := range w.found {
		if now, err := os.Lstat(path); err == nil && (was == nil || !os.SameFile(was, now)) {
			return path
		}
	}
	for _, path := range w.presentDotFiles() {
		if _, known := w.found[path]; !known {
			return path
		}
	}
	return ""
}
