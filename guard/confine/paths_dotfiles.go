package confine

import (
	"path/filepath"
	"slices"
	"strings"
)

const anyDotFile = ".*"

// DotFiles returns a pattern for [Sandbox.Hidden] that matches every present or future name in folder that starts
// with a dot.
func DotFiles(folder string) string { return filepath.Join(folder, anyDotFile) }

// dotFileFolders returns the folders of the [DotFiles] patterns among paths.
func dotFileFolders(paths []string) (folders []string) {
	for _, secretPath := range paths {
		if filepath.Base(secretPath) == anyDotFile {
			folders = append(folders, filepath.Dir(secretPath))
		}
	}
	return folders
}

// Hides reports whether a path is one of the hidden paths, or is inside one.
func Hides(paths []string, path string) bool {
	return anyAtOrBelow([]string{path}, paths) || slices.ContainsFunc(dotFileFolders(paths), func(folder string) bool {
		return strings.HasPrefix(path, strings.TrimSuffix(DotFiles(folder), "*"))
	})
}

// SharedInHome lists the folders, relative to a home folder, in which each program has a subfolder of its own.
var SharedInHome = []string{
	".", ".config", ".cache", ".local", ".local/share", ".local/state",
	"Library", "Library/Application Support", "Library/Caches", "Library/Preferences",
}
