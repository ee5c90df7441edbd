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
	// dotFiles lists the folders whose new dot-files count too.
	dotFiles []string
}

// NewWatch takes note of the paths as they are now.
func NewWatch(sandbox Sandbox) *Watch {
	w, grants := &Watch{found: map[string]fs.FileInfo{}}, slices.Concat(sandbox.Read, sandbox.Write)
	note := func(paths, folders []string) {
		for _, path := range paths {
			target, _ := filepath.EvalSymlinks(path)
			for _, name := range []string{path, target} {
				if name != "" && anyAtOrBelow([]string{name}, folders) {
					w.found[name], _ = os.Lstat(name)
				}
			}
		}
	}
	note(sandbox.Protected, sandbox.Write)
	note(slices.DeleteFunc(slices.Clone(sandbox.Hidden), func(place string) bool { return slices.Contains(grants, place) }), grants)
	for _, folder := range dotFileFolders(sandbox.Hidden) {
		if anyAtOrBelow([]string{folder}, grants) {
			w.dotFiles = append(w.dotFiles, folder)
		}
	}
	for _, path := range w.presentDotFiles() {
		w.found[path], _ = os.Lstat(path)
	}
	return w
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

// Wait returns the first path that has changed, or "" if none has by the time that ctx ends.
func (w *Watch) Wait(ctx context.Context) string {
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
		switch now, err := os.Lstat(path); {
		case err != nil:
			// The next file of this name could get the old one's number.
			w.found[path] = nil
		case was == nil || !os.SameFile(was, now):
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
